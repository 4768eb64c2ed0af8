"""The compiled inner loops. They check no bounds: reach them through the modules of `scoring`."""
