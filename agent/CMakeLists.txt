# One target a folder. Each may use only those listed before it, and worker and queue never use
# each other.
add_subdirectory(expression)
add_subdirectory(wire)
add_subdirectory(job)
add_subdirectory(workflow)
add_subdirectory(journal)
add_subdirectory(digest)
add_subdirectory(source)
add_subdirectory(worker)
add_subdirectory(queue)
add_subdirectory(store)
add_subdirectory(daemon)
add_subdirectory(cli)
