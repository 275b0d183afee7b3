# Sigal, Sclaroff and Athitsos 2004 as published: the paper's own settings, and no network.
# docs/sigal.md maps it to the code; configs/default.yaml explains every key.

method: paper
init: prior   # section 4: the first mask comes from the colour prior
K: 0.0673     # section 4.2
a_fg: 0.8     # section 7
a_bg: 0.6     # section 7
n: 20         # section 8.1
safeguards: false  # our additions
