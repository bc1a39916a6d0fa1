add_subdirectory(intake)
