def run(command, files, room):
    raise NotImplementedError
