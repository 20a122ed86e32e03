from textda.learners.tsvm import TSVM


class AutoAdapter(TSVM):
    pass
