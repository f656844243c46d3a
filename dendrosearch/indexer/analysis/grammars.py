"""What little is known of each language's noun phrases: its small words, and where the noun is."""

from functools import cache
from typing import NamedTuple

from dendrosearch.indexer.analysis.analyzer import ENGLISH_STEMMERS, Analyzer
from dendrosearch.indexer.analysis.word_roles import ENGLISH_ROLES, Role

_NOUN_FIRST = ("catalan", "french", "italian", "portuguese", "romanian", "spanish")

_SMALL_WORDS = {
    "dutch": {
        Role.LINK: "van",
        Role.ARTICLE: "de het een mijn uw jouw onze hun deze",
        Role.PREPOSITION: "aan bij door in met naar op over tegen tussen uit voor zonder",
        Role.VERB_CUE: "ik je jij u hij we wij ze te kan kunt kunnen moet moeten wordt worden",
        Role.FILLER: "werd werden zal zullen gebruikt gebruiken maken gaan gaat komt graag",
        Role.VAGUE: "jaar jaren dag dagen keer manier voorbeeld aantal deel geval",
    },
    "french": {
        Role.LINK: "de du des",
        Role.NUMBER: "deux trois quatre cinq",
        Role.ARTICLE: "le la les un une ce cet cette ces mon ma mes son sa ses notre nos votre vos "
        "leur leurs chaque d'un d'une",
        Role.PREPOSITION: "au aux avec chez contre dans entre par sous sur vers",
        Role.VERB_CUE: "je tu il elle on nous vous ils elles ne se qui est sont être été très "
        "peut peuvent doit doivent faut",
        Role.FILLER: "plus tout tous toute toutes autre autres aussi ainsi alors donc comme bien "
        "fait faire avoir permet permettent dont lors afin après avant encore déjà entre chacun "
        "plusieurs certains certaines si car non peu souvent également d'autres merci bonjour",
        Role.VAGUE: "an ans année années jour jours fois cas exemple manière façon nombre partie "
        "chose choses type mise sein",
    },
    "german": {
        Role.ARTICLE: "der das den dem des einen einem einer eines mein meine meinen "
        "meinem meiner ihre ihren ihrer seine seinen seiner diese dieser dieses diesem diesen",
        # After the first three, as after a preposition, an adjective has the ending of a name.
        Role.PREPOSITION: "die ein eine "
        "am an auf aus bei beim durch für gegen im in mit nach ohne über unter "
        "vom von vor zum zur zwischen",
        Role.FILLER: "wurde wurden worden sowie bitte siehe danke hallo herr frau",
        Role.VAGUE: "jahr jahre jahren tag tage tagen mal beispiel fall fälle fällen teil art "
        "weise anzahl reihe prozent millionen milliarden möglichkeit frage ende zeit",
    },
    "italian": {
        Role.LINK: "di del dello della dei degli delle",
        Role.ARTICLE: "il lo la i gli le un uno una mio mia suo sua questo questa questi queste",
        Role.PREPOSITION: "al alla ai alle con da dal dalla in nel nella nei nelle su sul sulla",
        Role.VERB_CUE: "io si non che sono essere può possono deve devono viene vengono molto",
        Role.FILLER: "fare ogni altri altre altro così quindi ancora già poi grazie",
        Role.VAGUE: "anno anni giorno giorni volta volte caso esempio modo numero parte cosa tipo",
    },
    "portuguese": {
        Role.LINK: "de do da dos das",
        Role.ARTICLE: "o a os as um uma meu minha seu sua seus suas este esta esse essa",
        Role.PREPOSITION: "ao aos com em entre na nas no nos pela pelo sobre",
        Role.VERB_CUE: "eu ele ela você se não que são ser foi pode podem deve devem muito",
        Role.FILLER: "fazer cada outro outros outra outras todo todos todas assim ainda obrigado",
        Role.VAGUE: "ano anos dia dias vez vezes caso exemplo forma maneira número parte coisa",
    },
    "spanish": {
        Role.LINK: "de del",
        Role.NUMBER: "dos tres cuatro cinco",
        Role.ARTICLE: "el la los las un una mi mis su sus este esta estos estas cada",
        Role.PREPOSITION: "al con contra desde en entre por sobre",
        Role.VERB_CUE: "yo se no que es son ser fue puede pueden puedo debe deben muy",
        Role.FILLER: "hacer hace permite así además aunque luego sólo mismo misma gracias hola",
        Role.VAGUE: "año años día días vez veces caso ejemplo forma manera número parte cosa tipo",
    },
}
# Small words that are written onto the next. The first kind leaves it a noun.
_ELISIONS = {
    "catalan": ("l' d'", "s' m' n'"),
    "french": ("l' d'", "c' j' m' n' s' t' qu' lorsqu' puisqu' jusqu'"),
    "italian": ("l' d' un' all' dall' dell' nell' sull' quest'", "c'"),
}


class Grammar(NamedTuple):
    roles: dict[str, Role]  # of folded words
    is_english: bool
    is_noun_first: bool  # "carte bancaire"
    declines: bool  # a noun takes endings for its cases, so its shortest form is the plain one
    capitalises_nouns: bool
    before_nouns: tuple[str, ...]
    before_verbs: tuple[str, ...]


@cache
def grammar_of(analyzer: Analyzer) -> Grammar:
    language = analyzer.stemmer or ""
    is_english, roles = analyzer.stemmer in ENGLISH_STEMMERS, ENGLISH_ROLES
    if not is_english:
        listed = {Role.VAGUE: "b c d f g h j k l m n p q r s t v w x z"}
        tables = listed, {Role.FILLER: analyzer.stop_list or ""}, _SMALL_WORDS.get(language, {})
        pairs = (pair for table in tables for pair in table.items())
        roles = {word: role for role, words in pairs for word in analyzer.fold(words.split())}
    before_nouns, before_verbs = _ELISIONS.get(language, ("", ""))
    return Grammar(
        roles=roles,
        is_english=is_english,
        is_noun_first=language in _NOUN_FIRST,
        declines=not is_english and language not in _NOUN_FIRST,
        capitalises_nouns=language == "german",
        before_nouns=tuple(before_nouns.split()),
        before_verbs=tuple(before_verbs.split()),
    )
