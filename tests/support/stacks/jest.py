from support import javascript

HEADER = 'const shop = require("../shop");'
STACK = javascript.stack("jest", HEADER, javascript.EXPECT, "Expected: 5 Received: 3")
