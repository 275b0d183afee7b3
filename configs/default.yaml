# Every setting, at its default. Any subset is a valid file: skinseg segment -c FILE.yaml
# A flag beats this file, which beats the prior's K. File names are relative to this file.

# guided: a small network, carried by motion and sharpened by colour (docs/guided.md).
# paper:  the adaptive histograms of Sigal 2004 alone (docs/sigal.md).
# static: the colour prior alone.
method: guided

# --- Colour (Sigal 2004) ---

# The odds of skin that a pixel must exceed; higher marks less. null takes the prior's own:
# 0.0673 for the bundled one.
K: null
# How much of the skin and the background histogram each update replaces, 0 to 1.
a_fg: 0.8
a_bg: 0.6
# The Markov model's window under paper, 4 to 1000 frames.
n: 20
# Where paper starts and restarts from: guide or prior. Or your own mask of the first frame,
# for paper or guided.
init: guide
# A file from skinseg train-prior. null is the bundled prior of Jones and Rehg.
prior: null
# Under paper, predict the skin histogram's motion, and include its rotation.
prediction: true
rotation: true
# Under paper, our additions: a raised threshold, a learning area, restarts, the locus and the ellipse.
# false is the method as published (docs/sigal.md).
safeguards: true
# Learn as skin only colours that skin can have under some white light (docs/physics.md).
# null follows safeguards under paper, and is false under guided.
locus: null
# Learn as skin only colours inside the ellipse that is modelled for the current light.
# null follows safeguards under paper with init: guide, unless locus is set; otherwise it is false.
ellipse: null

# --- Mask filters, as shares of the frame's area ---

min_region: 0.0002
max_hole: 0.0002

# --- The guide ---

# fast, balanced or best: a preset for the next six, where they are null (docs/guided.md).
quality: balanced
# The guide sees about as many pixels as a square of this side, 64 to 1536.
guide_size: null
# Which skin to look at again, closer: none, small or all.
closer_look: null
# The most frames from one key frame to the next. 1 runs the guide on every frame.
key_interval: null
# A key frame is added midway between two whose masks, carried there, disagree on more than
# this percentage of the skin (100 or more is never)...
key_change: null
# ...as long as, on average, no more than this share of the frames are key frames.
key_share: null
# Move the edge onto the picture's own by a guided filter, in place of the histograms (docs/matte.md).
refine_edge: null
# The most frames that are read before a frame is answered, 0 to 120. At 0 a file gives the
# masks and cuts of a pipe or a Segmenter, which depend only on the frames so far.
lookahead: 24
# Your own ONNX file (docs/model-card.md). null is the bundled guide.
network: null
# Carry the guide's answer by motion between key frames.
motion: true
# The weight of colour beside the guide, 0 to 4.
colour_weight: 0.7

# --- Metrics ---

# A file from skinseg calibrate. null assumes average skin and D65 white.
calibration: null
