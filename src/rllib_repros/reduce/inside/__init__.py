"""What runs in the user's environment, on Python 3.8 or later and with no package of ours."""

# The server starts each of its answers with this.
ANSWER = "answer: "
# This variable names the file in which other processes note the marked places that they ran.
REMOTE_MARKS = "RLLIB_REPROS_MARKS"
