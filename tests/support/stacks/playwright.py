from support import javascript

HEADER = 'const { expect, test } = require("@playwright/test"), shop = require("../shop");'
STACK = javascript.stack("playwright test", HEADER, javascript.EXPECT, "Expected: 5 Received: 3")
