from support import javascript

HEADER = 'const test = require("node:test"), assert = require("assert"), shop = require("../shop");'
STACK = javascript.stack("node --test", HEADER, javascript.ASSERT, "3 !== 5")
