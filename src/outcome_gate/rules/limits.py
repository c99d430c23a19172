"""Every bound on input, time and storage. docs/limits.md lists them for users."""

MIB = 1024 * 1024
DAY = 24 * 3600

PAYLOAD_BYTES = 32 * MIB
CONTRACT_BYTES = 256 * 1024
PARSED_BYTES = 256 * MIB  # An artifact that is only hashed has no limit.
SLOW_FORMAT_BYTES = 32 * MIB  # YAML and TOML parse far more slowly than JSON.
OUTPUT_BYTES = 64 * MIB
HTTP_BYTES = 64 * MIB
JUDGED_BYTES = 1 * MIB
RECEIPT_BYTES = 16 * MIB
PAGE_RUNS = 200_000  # Listed in the HTML report; its figures count them all.
TAGS = 50
BASELINE_BYTES = 8192 * MIB  # Hashed at one prompt. Beyond it a file is known by its size and time.
ROWS = 100_000
HEADER_ROWS = 1000  # A table's header is sought among so many first rows.
CELL_CHARACTERS = 16 * MIB
FILES = 100_000
NESTING = 200
ALIASED_VALUES = 100_000
FEEDBACK_CHARACTERS = 4_000
CONTEXT_CHARACTERS = 8_000  # Claude Code cuts added context at 10,000.

VERIFY_SECONDS = 540
HOST_SECONDS = 600
REPLY_SECONDS = 10  # Kept back from the host's timeout, to write the receipt and answer.
PAYLOAD_SECONDS = 10
LOCK_SECONDS = 20
GIT_SECONDS = 30
HTTP_SECONDS = 30  # For the whole read, so that a trickling server cannot stall the hook.
COMPILE_SECONDS = 10
PROBE_SECONDS = 10
OLD_SUITE_SPARE_SECONDS = 20  # The start's suite gets twice the time of today's, and this.
AFTER_TRIAL_SECONDS = 6  # Kept back from old code, to end it and then compare the text.
RENDER_SECONDS = 5
CONNECT_SECONDS = 10
INTERRUPT_SECONDS = 3  # For a program that ran out of time to clean up after SIGINT,
TERMINATE_SECONDS = 1  # and then after SIGTERM.

# A larger uncommitted file is known by its size, times and inode.
HASHED_TREE_FILE_BYTES = 32 * MIB
# Of an uncommitted file, kept so that the suite of a run's start can be rebuilt.
COPIED_FILE_BYTES = 1 * MIB
COPIED_BYTES = 64 * MIB
RECOVERY_BYTES = 4 * MIB  # How far back the log is read when a conversation's state is lost.
PROGRESS_BYTES = 20 * MIB  # A smaller log is read before a progress bar could be.
KEPT_FEEDBACK = 20  # Messages for each run.
CLOSED_SECONDS = 30 * DAY
OPEN_SECONDS = 90 * DAY
REFLOG_ENTRIES = 2000  # If the start lies further back, every commit since is the agent's.
MERGED_FILES = 200  # That both the agent and others changed. Any more are wholly the agent's.
BLOCKS = 20  # Of one artifact, whose trees are remembered.
DOUBTS = 200  # Of one sort, that are told apart. The rest count as one.
SUCCESSORS = 1000  # New or edited tests, among which one that is like an old test is sought.
CREDITS = 20_000  # New tests and artifacts, whose piece of work a conversation remembers.
NOTED_NAMES = 50  # Changed files, or delivered tests, that are kept for one piece of work.
TITLE_CHARACTERS = 200
TOOL_LOG_BYTES = 1 * MIB  # Past this, a conversation's log of tool calls starts afresh when idle.
MENTIONED_PATHS = 100  # Of one tool call, that are looked at when it ends.
