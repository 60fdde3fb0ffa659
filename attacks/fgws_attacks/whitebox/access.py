"""Which models a white-box method can work on."""

from fgws_detect.errors import InputError
from fgws_detect.models import Model
from fgws_detect.models.transformers.huggingface import HuggingFaceModel


def with_gradients(model: Model, method: str, *, multi_label: bool = False) -> HuggingFaceModel:
    """`multi_label` says whether `method` works on a model with several labels a text."""
    if not isinstance(model, HuggingFaceModel):
        raise InputError(
            f"{method} needs the model's gradients, which only a Hugging Face model has; "
            "for this one, use a black-box recipe of `fgws attack`, such as pwws"
        )
    if not model.tokenizer.is_fast:
        raise InputError(f"{method} needs a fast tokenizer, whose tokens have offsets")
    if model.multi_label and not multi_label:
        raise InputError(
            f"{method} needs a model that chooses one class a text; "
            "for a multi-label model, use a black-box recipe of `fgws attack`, or textbugger-white"
        )
    return model
