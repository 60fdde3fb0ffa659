"""Which models a white-box method can work on."""

from fgws_detect.errors import InputError
from fgws_detect.models import Model
from fgws_detect.models.huggingface import HuggingFaceModel


def with_gradients(model: Model, method: str) -> HuggingFaceModel:
    if not isinstance(model, HuggingFaceModel):
        raise InputError(
            f"{method} needs the model's gradients, which only a Hugging Face model has; "
            "for this one, use a black-box recipe of `fgws attack`, such as pwws"
        )
    if not model.tokenizer.is_fast:
        raise InputError(f"{method} needs a fast tokenizer, whose tokens have offsets")
    return model
