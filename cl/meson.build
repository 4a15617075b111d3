embedded_cl = []
