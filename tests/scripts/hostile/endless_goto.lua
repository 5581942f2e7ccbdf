-- fault: budget
::again:: goto again
