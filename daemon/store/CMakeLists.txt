find_package(SQLite3 3.35 REQUIRED)

daemon_library(store database.cpp schema.cpp store.cpp tables.cpp)
target_link_libraries(culprit_store PUBLIC culprit::triage PRIVATE Boost::json SQLite::SQLite3)
