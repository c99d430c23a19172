from support import javascript

HEADER = 'import { expect, test } from "vitest"; import shop from "../shop";'
STACK = javascript.stack(
    "vitest", HEADER, javascript.EXPECT, "expected 3 to be 5", loading="invalid JS syntax"
)
