"""English function words. Any word that could name a topic or a state, such as "bill", "down" or "not", is left out."""

ARTICLES_AND_QUANTIFIERS = """
    a all an another any both each either enough every few least less many more most much other others own same
    several some such that the these this those
"""
PRONOUNS = """
    anyone anything everyone everything he her hers herself him himself his i it its itself me my myself our ours
    ourselves she someone something their them themselves they us we what whatever which who whoever whom whose you
    your yours yourself yourselves
"""
AUXILIARIES = """
    am are be became become becomes becoming been being can could do had has have is may might must seem seemed
    seeming seems should was were will would
"""
PREPOSITIONS = """
    about above across after along among amongst around as at before behind below beside besides between beyond by
    during except for from in into of on onto over per since through throughout thru to toward towards under until
    upon via with within
"""
CONJUNCTIONS = """
    although and because but how if or so than though when whence whenever where whereafter whereas whereby wherein
    whereupon wherever whether while whither why yet
"""
ADVERBS = """
    afterwards again almost already also always anyhow anyway anywhere beforehand eg else elsewhere etc even ever
    everywhere further hence here hereafter hereby herein hereupon however ie indeed meanwhile moreover mostly namely
    nevertheless now often once only otherwise perhaps rather somehow sometime sometimes somewhere still then thence
    there thereafter thereby therefore therein thereupon thus together too very
"""
STOP_WORDS = frozenset(
    (ARTICLES_AND_QUANTIFIERS + PRONOUNS + AUXILIARIES + PREPOSITIONS + CONJUNCTIONS + ADVERBS).split()
)


def format1_stop_words(stem: bool) -> frozenset[str]:
    """The list with which models of format 1 were fitted: scikit-learn's, which holds content words too."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return ENGLISH_STOP_WORDS - {"no", "not", "never", "nor", "nothing", "cannot"} if stem else ENGLISH_STOP_WORDS
