"""What the ending of a file's name says of its format."""

DELIMITED = (".csv", ".tsv", ".tab")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON_LINES = (".jsonl", ".ndjson")
PARQUET = (".parquet",)
ONLY_TABLES = (*DELIMITED, *WORKBOOKS, *PARQUET)

_ZIPS = (
    *(".zip", ".jar", ".war", ".whl", ".apk", ".epub", ".npz"),
    *(".xlsx", ".xlsm", ".docx", ".pptx", ".ods", ".odt", ".odp"),
)
_NAMED_AS_THEY_END = (
    *("pdf", "png", "jpg", "gif", "webp", "bmp", "tif", "ico", "wav", "flac", "wasm"),
    *("tar", "gz", "bz2", "xz", "zst", "lz4", "7z", "rar", "sqlite"),
)
# Their first bytes show the format. Each has the signature library's name for it, if there is one.
SIGNED: dict[str, str | None] = {
    **{f".{name}": name for name in _NAMED_AS_THEY_END},
    **dict.fromkeys(_ZIPS, "zip"),
    ".jpeg": "jpg",
    ".tiff": "tif",
    ".tgz": "gz",
    ".gzip": "gz",
    ".sqlite3": "sqlite",
    **dict.fromkeys((".xls", ".doc", ".ppt")),
    **dict.fromkeys((".parquet", ".avro", ".orc", ".feather", ".mp3", ".mp4", ".mov", ".webm")),
}
BINARY = {
    *SIGNED,
    *(".arrow", ".db", ".duckdb"),
    *(".pkl", ".pickle", ".npy", ".h5", ".pt", ".onnx", ".safetensors"),
}
