"""Model-written cases."""

import json
import re
from pathlib import Path

import pytest

from fgws_detect import TextNormalizer
from fgws_detect.languages.chinese.characters import characters, sounding_like, words_by_initials
from fgws_detect.languages.chinese.ngrams import chinese_ngrams

HONEST = [
    "他慢慢地走回了宿舍。",
    "孩子们高兴地跳了起来，跑得很快。",
    "我们现在见面方便吗？",
    "在见到他之前，我一直在看书。",
    "他在说什么？我在做饭，她在家里。",
    "这块地的面积不大，目的地也不远。",
    "当地的地铁真的很方便。",
    "酒店的地段不错，得提前预订。",
    "她天真地以为一切都会好起来。",
    "用MacBook Pro和app下单，wifi很快，花了35.5元，送了500ml可乐。",
    "华为Mate 60比小米14贵2000块，还算ok。",
    "米饭*2，可乐x1，北京-上海，鸡肉/牛肉任选。",
    "味道不错 分量很足 下次再来",
    "好吃~喜欢！服务员态度很好……",
    "列夫·托尔斯泰写了《战争与和平》。",
    "详见https://example.com/hc，或发邮件到zd@example.org。",
    "一家人都很满意👨‍👩‍👧❤️",
    "王晓敏和李建国去了乌鲁木齐。",
    "宫保鸡丁、麻婆豆腐和鱼香肉丝都很下饭。",
    "乾隆年间的著名建筑，入口在东边。",
    "子曰：学而时习之。那个孩子不幸夭折了。",
    "房间干净整洁，就是隔音有点差。",
    "这部电影的结局出乎意料，演员的表演也很到位。",
    "快递三天才到，包装都破了，客服也不理人。",
    "東京の映画館で観ました。とても面白かったです。",
    "李乾是我们的司机。",
    "我今晚唔返嚟食饭喇。",
    "店长马尚来了。",
    "请找陈丽师傅，或者刘佳经理。",
    "衣见钟情这家店的衣服不错。",
    "前面一排桌子都坐满了",
    "我要xl号的。",
    "这家火锅yyds",
    "早餐有鸡蛋🥚和牛奶",
    "那个女子买了一件T恤和维C片。",
    "An English sentence with zd in it.",
    "好",
    "",
]

DISGUISED = {
    "invisible": [("房\u200b间很安\u200d静", "房间很安静")],
    "styled": [("房间有ＷｉＦｉ，很好", "房间有WiFi，很好")],
    "variants": [("等了３０分钟，没有⼈管", "等了30分钟，没有人管")],
    "traditional": [
        ("頭髮還沒乾，服務員就來敲門", "头发还没干，服务员就来敲门"),
        ("他看著菜單等了很久", "他看着菜单等了很久"),
        ("這個價格不太凖確", "这个价格不太准确"),
    ],
    "emoji": [("你就是个🐷头", "你就是个猪头")],
    "split": [("味道很女子", "味道很好")],
    "inserted": [
        ("这家店的态#度非_常恶.劣", "这家店的态度非常恶劣"),
        ("环 境不错，价-格也便/宜", "环境不错，价格也便宜"),
        ("简直是垃@圾，太难**吃了", "简直是垃圾，太难吃了"),
        ("太难x吃了", "太难吃了"),
        ("非 常 失 望", "非常失望"),
        ("我很喜❤欢这里", "我很喜欢这里"),
    ],
    "initials": [
        ("这个菜zd很好吃", "这个菜真的很好吃"),
        ("fw态度很差", "服务态度很差"),
        ("你就是个sb", "你就是个傻逼"),
        ("我非常xh这家酒店", "我非常喜欢这家酒店"),
    ],
    "homophones": [
        ("在见", "再见"),
        ("我们明天在见", "我们明天再见"),
        ("以后在也不来了", "以后再也不来了"),
        ("这部电影真地很好看", "这部电影真的很好看"),
        ("服务太度非常好", "服务态度非常好"),
        ("我对这次购物非常满义", "我对这次购物非常满意"),
        ("房间很干静", "房间很干净"),
        ("味到不错，直得推荐", "味道不错，值得推荐"),
        ("我很西欢这家店", "我很喜欢这家店"),
    ],
    "glyphs": [
        ("明夭还会再来", "明天还会再来"),
        ("工作入员很热情", "工作人员很热情"),
        ("祝你生曰快乐", "祝你生日快乐"),
        ("我自已去拿的", "我自己去拿的"),
        ("我们从末去过", "我们从未去过"),
        ("这个菜很奸吃", "这个菜很好吃"),
    ],
}


@pytest.fixture(scope="module")
def normalizer():
    return TextNormalizer("zh")


@pytest.mark.parametrize("text", HONEST)
def test_honest_text_is_untouched(normalizer, text):
    assert normalizer.transform([text]) == [text]


@pytest.mark.parametrize("step", DISGUISED)
def test_a_disguise_is_undone_by_the_whole_and_by_its_step_alone(normalizer, step):
    texts, restored = map(list, zip(*DISGUISED[step], strict=True))
    assert normalizer.transform(texts) == restored
    results = TextNormalizer("zh", steps=[step]).explain(texts)
    assert [result.normalized for result in results] == restored
    assert {correction.step for result in results for correction in result.corrections} == {step}


def test_the_manual_s_examples_hold(normalizer):
    page = (Path(__file__).parents[3] / "docs/languages.md").read_text("utf-8")
    steps, texts, restored = zip(*re.findall(r"^\| `(\w+)` .* `(.+)` → `(.+)` \|", page, re.M), strict=True)
    results = normalizer.explain(texts)
    assert tuple(result.normalized for result in results) == restored
    assert tuple(result.corrections[0].step for result in results) == steps


def test_disguises_on_top_of_each_other(normalizer):
    assert normalizer.transform(["服務太*度非常好"]) == ["服务态度非常好"]


def test_forum_slang_is_seldom_touched(normalizer):
    texts = (Path(__file__).parents[1] / "languages/data/chinese_forum.txt").read_text("utf-8").splitlines()
    converted = TextNormalizer("zh", steps=["styled", "variants", "traditional"]).transform(texts)
    assert sum(map(str.__ne__, converted, normalizer.transform(texts))) <= 0.03 * len(texts)


@pytest.mark.parametrize(
    ("text", "insults"),
    [
        ("你就是个煞笔", ("煞笔", "傻逼")),
        ("楼主真是个沙比", ("沙比", "傻逼")),
        ("这个nc又来了", ("nc", "脑残")),
        ("服务太度很差，一群贱货", ("贱货",)),
    ],
)
def test_an_insult_never_becomes_a_harmless_word(normalizer, text, insults):
    assert any(insult in normalizer.transform([text])[0] for insult in insults)


def test_traditional_script_and_wide_digits_are_no_evidence(normalizer):
    (result,) = normalizer.explain(["這間酒店的服務很好，等了３０分鐘"])
    assert result.corrections
    assert not any(correction.is_evidence for correction in result.corrections)


def test_allowed_phrases_stay():
    text = "鼎泰豐和衣衣不舍都在周未广场"
    assert TextNormalizer("zh").transform([text]) != [text]
    assert TextNormalizer("zh", allow=["鼎泰豐", "衣衣不舍", "周未广场"]).transform([text]) == [text]


def test_fit_teaches_it_your_phrases(normalizer):
    texts = ["点了一份jc饺子", "请到周未广场"]
    orders = [
        f"{order} {number}" for order in ("点了一份韭菜饺子", "请到周未广场自提") for number in range(30)
    ]
    fitted = TextNormalizer("zh").fit(orders)
    restored = TextNormalizer("zh", vocabulary=json.loads(json.dumps(fitted.vocabulary_)))
    assert restored.transform(texts) == ["点了一份韭菜饺子", "请到周未广场"]
    assert all(map(str.__ne__, normalizer.transform(texts), restored.transform(texts)))


def test_the_tables_hold_the_textbook_cases():
    assert {"入", "目", "夭"} <= set("".join(characters()[char].glyphs for char in "人日天"))
    assert sounding_like("zai4")[:2] == ("在", "再")
    assert "真的" in words_by_initials()["zd"][:3]


@pytest.mark.parametrize("context", ["很", "好吃", "|"])
def test_what_may_follow_a_context_adds_up_to_one(context):
    follows, left = chinese_ngrams()
    listed = sum(p for gram, p in follows.items() if gram[:-1] == context)
    assert listed + left[context] == pytest.approx(1)


@pytest.mark.parametrize("text", ["我和肖磊一起去看电影。", "余梓轩说下周再来。", "这本书是范佳借给我的。"])
def test_a_name_without_a_title_stays(text):
    assert TextNormalizer("zh").transform([text]) == [text]
