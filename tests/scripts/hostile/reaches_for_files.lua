-- fault: runtime
return (io or os or debug or package or load or loadfile or dofile or collectgarbage or string.dump).found
