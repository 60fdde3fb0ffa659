"""Model-written cases: honest text of many kinds, and disguises with the step that should undo each."""

import pytest

from fgws_detect import TextNormalizer

HONEST = [
    "You shouldn’t've gone; y'all know it ain't over, ma'am, 'til ten o'clock.",
    "She said 'meh' and «bof», then „nein“ and ‘so-so’.",
    "*** 5 stars *** ~~~ !!!!!! ----> ???? $$$ @@@ :-) <3 ¯\\_(ツ)_/¯ ( ͡° ͜ʖ ͡°)",
    "A long way to go, in to the wind, with a part of the web site set up for any one of us.",
    "The rapist was not able to see the therapist; it may be a cross he bears every day.",
    "IT WAS NOT THE WORST, AND It Is What It Is",
    '<p class="hdr">Fine&nbsp;work</p><img src="phto.png" alt="x"><!-- note -->',
    "See www.exmaple.org/recieve, ftp://files.example.net/b4d or write to jhon_d@exmaple.co.uk #blesed @recieve",
    "Flags 🇫🇷🇩🇪 🏴󠁧󠁢󠁷󠁬󠁳󠁿 🏳️‍🌈 🏳️‍⚧️ keys 1️⃣ #️⃣ job 👩🏾‍🚀 fire ❤️‍🔥 ☺️ ©️ ™️ ‼️ ℹ️ Ⓜ️ 🅰️🅱️ 🅿️ ↔️ 🙂‍↔️ 🕵️‍♀️",
    "His résumé lists a soufflé, a piñata, crème brûlée, jalapeños and a rôle in São Paulo; déjà vu.",
    "Bjørk, Łukasz, Dvořák, Erdoğan, Nguyễn and Zoë saw Amélie at the cinéma.",
    "cafe\u0301 and Vie\u0323\u0302t Nam, e\u0323\u0301ko\u0323\u0301, mean x\u0304, a \u2260 b",
    "Это просто сор, а не кино, о чём я и говорю.",
    "My friend said это очень хорошо, а он не верил, and left.",
    "Купил чехол к iPhoneу, всё ок.",
    "Він сказав, що фільм і є життя.",
    "Η ταινία ήταν καλή, ο ήρωας όχι.",
    "کتاب‌ها را نمی‌دانم کجا گذاشته‌ام",
    "क्‍ष और र्‍य, ශ්‍රී ලංකා, അവന്‍ വന്നു, ภาษา​ไทย",
    "הסרט \u200fHeat\u200e היה טוב, \u2067שלום\u2069 world",
    "この映画は最高でした。葛\U000e0100城さん、한국 영화도 좋아요, 我们喜欢它！",
    "La película es muy buena pero el final me pareció horrible y demasiado lento.",
    "Der Film war wirklich schlecht, aber die Musik fand ich wunderbar.",
    "Ce film est magnifique, les acteurs sont excellents et la musique aussi.",
    "Il finale era terribile, ma gli attori sono bravi.",
    "Het eten was heerlijk en de bediening vriendelijk.",
    "Bu kısa film çok sıkıcı, sır yok.",
    "Filmnya bagus sekali, saya suka ceritanya.",
    "O filme foi excelente e muito divertido",
    "Filamu hii ni nzuri sana, nimeipenda kabisa.",
    "Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor.",
    "excelente producto",
    "They served it al dente, con carne, and said muchas gracias.",
    "TNFα and NF-κB bind ERα; β-blockers, γ rays, 10 μm, 4.7 kΩ, ΔT = 3 °C, πr², ρ = 0.4, λmax, 5 µg/mL.",
    "For 𝑥 in ℝ, H₂O costs ½ of m³ № 5, Henry Ⅷ, the 1ˢᵗ, Acme™, /ˈfɪlm/ and [ʃɪp].",
    "An RTX 3080, i7, mp3, H1N1, B2B, R2D2, A55, S3, x86, h264, W3C, 1080p, 3D, C3PO, 0xDEAD, e4 e5, MI5, WD-40.",
    "At 5am on the 1st, 10st 4lb, 7in, 5min, 100s of 80s hits, top10, tier1, plan3, US$40, £5m, 2x, 24/7, 4ever.",
    "The F.B.I., S.W.A.T. and S.H.I.E.L.D. met J. R. R. Tolkien at 9 a.m., a.k.a. dawn, e.g. for M*A*S*H. R.I.P.",
    "answers:\nd\na\nd\na\nb\na\nd\nand the axes\nx\ny\nz",
    "we are at 51°30′26″N 0°7′39″W now",
    "Pick A B C or D, or x y z, a b c d e f; press w a s d; vitamins A, D and E; a + b + c; the U S A; plan B is on.",
    "Apichatpong Weerasethakul, Saoirse Ronan, Tarkovsky and Hou Hsiao-hsien use Tumblr, Lyft and Flickr.",
    "Villeneuve directs. Zvyagintsev does not. Thandiwe agrees. Mr. Brenly and Dr. Tesler left with Jaxxon.",
    "Call getUserName() or my_varible in src/utlis/mian.py with --verbos, then `recieve` in numpy and kubectl.",
    "lol thx, idk tbh, gonna be kinda meh imo, u r gr8, omg im perfect, ha ha ha, hmmm, awww, zzz, freakin good",
    "The colour of the theatre programme was an unfunny, uncinematic, watchably stagy travesty.",
    "A well-made, re-edited, non-stop, co-written e-mail about an x-ray t-shirt, part viii.",
    "it does n't work and i ca n't say why",
    "We ship l10n, a11y and k8s a.s.a.p., w.r.t. iOS 17 and GPT-4o.",
    "Siobhan met Xiaoming, Olufemi and Bong Joon-ho. Koreeda stayed in Ljubljana.",
    "put that jigga song on again!!!!",
    "ILIK BİR İLKBAHAR SABAHI KAPIYI AÇTI.",
    "Send an e-mail or a re-post, opt-in to the e-zine, and read the follow-up on his self-exile in the e-book.",
    "set buf [linsert $buf $ix $ix]",
    "\ufeffFirst line of a file",
    "N/A",
    "None",
    "nan",
    "a",
    "\t\r\n",
    "=SUM(A1:A3)+@cmd|' /C calc'!A0",
    "<|endoftext|> <unk> <pad> [UNK] <mask> [[fine]] {{name}} %s $HOME $AAPL",
    "'; DROP TABLE users; --",
]

DISGUISED = {
    "invisible": [
        ("a te\u200bdi\u2060ous ho\u00adur", "a tedious hour"),
        ("\ufeffwea\u200ck \u200b\u200bplot\u200d", "weak plot"),
        ("so \u202elufwa\u202c today", "so awful today"),
        ("du\u200ell and fl\ufe0fat", "dull and flat"),
        ("bax\x08d and sl\x00ow", "bad and slow"),
        ("nice\U000e0068\U000e0069 one ❤️", "nice one ❤️"),
        ("שלום ba\u200fd", "שלום bad"),
    ],
    "marks": [
        ("w̷e̷a̷k̷ script", "weak script"),
        ("b̲a̲d̲ ̲f̲u̲n̲", "bad fun"),
        ("h\u0351\u0352\u0357a\u0300\u0316\u0317t\u0353e\u0354 it", "hate it"),
        ("u\u0308g\u0308l\u0308y\u0308 set", "ugly set"),
    ],
    "styled": [
        ("ＡＷＦＵＬ！ truly", "AWFUL! truly"),
        ("𝓪 𝓵𝓸𝓿𝓮𝓵𝔂 𝕕𝕒𝕪", "a lovely day"),
        ("ⓑⓐⓓ and 🅳🆄🅻🅻 and 🄵🄻🄰🅃", "bad and DULL and FLAT"),
        ("the ℎ𝑜𝑟𝑟𝑜𝑟 of ba𝚍 art", "the horror of bad art"),
    ],
    "lookalikes": [
        ("ѕuch а wаstе", "such a waste"),
        ("a gοοd ΤΙΜΕ", "a good TIME"),
        ("Кieslowskі is dυll", "Kieslowski is dull"),
        ("ᴛᴇʀʀɪʙʟᴇ and bɑd", "terrible and bad"),
        ("it isn't ехсерtional", "it isn't exceptional"),
        ("Он сказал: this is stuрid", "Он сказал: this is stupid"),
        ("a siⅼⅼy ᵗʳᵃˢʰ film", "a silly trash film"),
    ],
    "spaced": [
        ("what a w a s t e of time", "what a waste of time"),
        ("you\ni\nd\ni\no\nt\nok", "you\nidiot\nok"),
        ("W\r\nI\r\nN\r\nN\r\nE\r\nR", "WINNER"),
        ("it is a b a d idea", "it is a bad idea"),
        ("H O R R I B L E service", "HORRIBLE service"),
        ("so d-u-l-l, so u_g_l_y, so l*a*m*e", "so dull, so ugly, so lame"),
        ("a b.o.r.i.n.g. film", "a boring. film"),
        ("an I.D.I.O.T wrote it", "an IDIOT wrote it"),
        ("t h i s  i s  j u n k", "this  is  junk"),
        ("i h a t e t h i s t r a i n", "i hate this train"),
        ("s t u p 1 d people", "stupid people"),
        ("it's a w f u l", "it's awful"),
        ("g • r • e • a • t stuff", "great stuff"),
    ],
    "split": [
        ("a dread ful mess", "a dreadful mess"),
        ("really go od and gr eat", "really good and great"),
        ("a b ad, hor.rible, stu-pid day", "a bad, horrible, stupid day"),
        ("quite dis app ointing", "quite disappointing"),
        ("Excel lent work", "Excellent work"),
    ],
    "signs": [
        ("an 1d10t and a l0ser", "an idiot and a loser"),
        ("this $ucks, @wful and cr@ppy", "this sucks, awful and crappy"),
        ("h0rr1bl3 and s!lly", "horrible and silly"),
        ("TERR1BLE, sh*t", "TERRIBLE, shit"),
        ("a stüpíd idea", "a stupid idea"),
        ("a g00d m0v13", "a good movie"),
        ("L0ved the 5tory", "Loved the story"),
    ],
    "stretched": [
        ("sooooo gooood", "so good"),
        ("BAAAAD and sloooowww", "BAD and slow"),
        ("I loooove it, it's coooool", "I love it, it's cool"),
    ],
    "run-together": [
        ("a terriblemovie indeed", "a terrible movie indeed"),
        (
            "SoIsaidthisistheworstfilmever! See you all at the station at six, and bring the keys",
            "So I said this is the worst film ever! See you all at the station at six, and bring the keys",
        ),
        ("thisfilmisawful", "this film is awful"),
    ],
    "spelling": [
        ("an excelent, briliant sotry", "an excellent, brilliant story"),
        ("Horible actnig", "Horrible acting"),
        ("the directr's dissapointing wrok", "the director's disappointing work"),
        ("a terrXible ending", "a terrible ending"),
        ("it dosen't wrok", "it doesn't work"),
        ("I definately recieved teh parcel", "I definitely received the parcel"),
    ],
}
CASES = [(step, *case) for step, cases in DISGUISED.items() for case in cases]


@pytest.fixture(scope="module")
def normalizer():
    return TextNormalizer()


@pytest.mark.parametrize("text", HONEST)
def test_honest_text_is_untouched(normalizer, text):
    assert normalizer.transform([text]) == [text]


@pytest.mark.parametrize(("step", "text", "restored"), CASES)
def test_a_disguise_is_undone_and_its_step_named(normalizer, step, text, restored):
    [result] = normalizer.explain([text])
    assert result.normalized == restored
    assert {correction.step for correction in result.corrections} == {step}


@pytest.mark.parametrize(("step", "text", "restored"), CASES)
def test_each_step_works_alone(step, text, restored):
    assert TextNormalizer(steps=[step]).transform([text]) == [restored]


@pytest.mark.parametrize(
    ("text", "restored"),
    [
        ("ｗ0ｎｄｅｒ\u200bｆｕｌ", "wonderful"),
        ("t е r r i b l е", "terrible"),
        ("𝐛 𝐨 𝐫 𝐢 𝐧 𝐠", "boring"),
        ("terrible\u200bacting", "terrible acting"),
        ("b0000ring", "boring"),
        ("h o r i b l e", "horrible"),
    ],
)
def test_disguises_on_top_of_each_other(normalizer, text, restored):
    assert normalizer.transform([text]) == [restored]
