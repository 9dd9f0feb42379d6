"""What search knows about language: stems, irregular forms and words that carry no topic."""

from functools import lru_cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

_STOP_WORDS = """
a about after again all also am an and any are aren as at be because been before being both but by
can could couldn did didn do does doesn doing don during each for from had has have having he her
here hers herself him himself his how i if in into is isn it its itself just many me might much my
myself of on or our ours she should shouldn so some such than that the their theirs them themselves
then there these they this those through to too until us very was wasn we were what when where
which while who whom whose why will with would wouldn you your yours
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# Forms that are as often another word, such as "left", "bit" and "saw", are not here.
_IRREGULAR = """
became:become began:begin begun:begin bought:buy broke:break broken:break brought:bring built:build
came:come caught:catch children:child chose:choose chosen:choose drawn:draw drew:draw driven:drive
drove:drive ate:eat eaten:eat felt:feel flew:fly flown:fly forgot:forget forgotten:forget
found:find froze:freeze frozen:freeze gave:give given:give goes:go gone:go went:go got:get
gotten:get grew:grow grown:grow heard:hear held:hold hid:hide hidden:hide hung:hang indices:index
kept:keep knew:know known:know lost:lose made:make meant:mean men:man met:meet overridden:override
overrode:override overwritten:overwrite overwrote:overwrite paid:pay people:person ran:run
rebuilt:rebuild reran:rerun rewritten:rewrite rewrote:rewrite said:say seen:see sent:send
shown:show slept:sleep sold:sell spent:spend spoke:speak spoken:speak taken:take took:take
taught:teach thought:think threw:throw thrown:throw told:tell understood:understand women:woman
won:win written:write wrote:write
"""
_BASE_FORMS = dict(pair.split(":") for pair in _IRREGULAR.split())

# Each stemmer leaves the other's alphabet alone.
_STEMMER = (
    TextAnalyzerBuilder(Tokenizer.raw())
    .filter(Filter.stemmer("english"))
    .filter(Filter.stemmer("russian"))
    .build()
)


@lru_cache(maxsize=1 << 15)
def stem(word: str) -> str:
    """The stem of a folded word. Hashes, numbers and codes are their own stems."""
    if not word.isalpha():
        return word
    return _STEMMER.analyze(_BASE_FORMS.get(word, word))[0] or word


_EVERYDAY = """
able above actual actually add ago ahead almost along already always another answer anyone anything
anyway around ask available away back bad based basic become before begin behaviour behavior below
best better between big bit break bring bug call called case cause certain change check clean clear
code come common complete consider continue correct couple create current day default definitely
detail different directly done down due earlier easy either else end enough entire error especially
even ever every everything exact example exist expect explain explicit fail failure far feature
feel few file find fine finish first fix follow full function general get give go going good great
guess handle happen hard hello help hey hi high hit hope however idea implement implementation
important include instead intend issue keep kind know large last later latest least leave less let
like likely line little long look lot main make matter may maybe mean mention method might minor
miss more most move must name need never new next nice no non none normal not note nothing notice
now number odd off often ok okay old once one only open original other out over own part pass per
place please point possible pretty previous probably problem project proper put question quick
quite rather read ready real really reason recent related remember remove result return right run
same say second see seem set several show similar simple since single small someone something
sometimes soon sort specific specifically start still stop stuff support sure take talk tell test
thank thanks thing think though three time today together try two under understand unless up update
upon use useful usual value various version via want way week weird well whether whole within
without wonder word work write wrong year yes yesterday yet
"""


@lru_cache(maxsize=1)
def everyday_stems() -> frozenset[str]:
    """Words that any request may hold. A small memory cannot show that they are common."""
    return frozenset(map(stem, _EVERYDAY.split()))


_WITHOUT_A_LIST = ("polish", "turkish")
_MORE_STOP_WORDS = {
    "german": """warum wieso weshalb geht gehts gehen funktioniert klappt bitte danke mach mache mal
        kannst weiter fehler problem gibt immer wer wann ja nein neu gut soll""",
    "french": """pourquoi comment ça ca marche fonctionne merci peux fais faire continue erreur
        problème oui non plus tout encore cela quoi quand où très bien""",
    "spanish": """funciona favor gracias puedes haz hacer sigue continúa error problema cómo
        ahora aquí bien dónde cuándo pasa""",
    "portuguese": """funciona favor obrigado obrigada pode faz faça fazer continue erro problema
        porque agora aqui bem onde sim""",
    "italian": """funziona favore grazie puoi fai fare continua errore problema ora adesso qui bene
        cosa quando sì""",
    "dutch": """waarom werkt alsjeblieft bedankt kun maak ga verder fout probleem waar nee goed""",
    "russian": """это почему работает пожалуйста спасибо сделай сделать давай продолжай дальше
        ошибка проблема нужно можешь ещё всё её очень""",
    "polish": """dlaczego czemu to nie działa proszę dzięki zrób dalej błąd problem jest się na
        w z i że co jak czy ale po od dla ten ta tak już teraz może tylko""",
    "turkish": """neden niye bu şu çalışmıyor çalışıyor lütfen teşekkürler yap devam hata sorun bir
        ve ile için ama değil ne nasıl mi mı mu mü da de çok var yok şimdi evet""",
}
"""What any request may hold in each language, besides the stop words that tantivy lists."""
_UNSPACED_STOP_WORDS = """
为什么 什么 怎么 这个 那个 这样 不能 不行 可以 没有 不工作 问题 错误 一下 继续 现在 帮我 谢谢 不要
為什麼 怎麼 這個 問題 動かない 続けて エラー お願い 왜 안돼요 안돼 작동하지 않아요 않나요 이거 이게
계속 문제 오류 해주세요 해줘 합니다 습니다
"""


def stop_words_among(words: list[str]) -> set[str]:
    """Those of a request's words, in lower case, that carry no topic in its language.

    That is the language which has the most of them, since `bin` and `ci` say much in English.
    """
    english = STOP_WORDS.intersection(words)
    text = " ".join(words)
    filters = map(_stop_word_filter, _MORE_STOP_WORDS)
    others = (set(words).difference(each.analyze(text)) for each in filters)
    # A single word does not show that the request is in that language.
    likely = [each for each in others if len(each) > 1]
    return max([set(english), *likely], key=len) | english | set(filter(_is_stop_pair, words))


@lru_cache(maxsize=len(_MORE_STOP_WORDS))
def _stop_word_filter(language: str) -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.whitespace())
    if language not in _WITHOUT_A_LIST:
        builder = builder.filter(Filter.stopword(language))
    return builder.filter(Filter.custom_stopword(_MORE_STOP_WORDS[language].split())).build()


def without_unspaced_stop_words(text: str) -> str:
    """With spaces in place of the stop words of the scripts that have no spaces."""
    for word in () if text.isascii() else _UNSPACED_STOP_WORDS.split():
        text = text.replace(word, " " * len(word))
    return text


def _is_stop_pair(pair: str) -> bool:
    """Whether it reaches into a stop word, or into hiragana, which is Japanese grammar."""
    return " " in pair or any("\u3041" <= letter <= "\u309f" for letter in pair)
