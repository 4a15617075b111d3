embed_cl = find_program('embed.py')
embedded_cl = []
