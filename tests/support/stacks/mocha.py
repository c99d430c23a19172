from support import javascript

HEADER = 'const assert = require("assert"), shop = require("../shop");'
STACK = javascript.stack("mocha", HEADER, javascript.ASSERT, "3 !== 5", test="it")
