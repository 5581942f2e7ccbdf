-- fault: runtime
require("../../../etc/passwd")
