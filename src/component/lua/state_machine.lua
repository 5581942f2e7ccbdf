return class()
