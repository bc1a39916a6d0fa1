find_package(CURL 7.85 REQUIRED)
find_package(OpenSSL 3 REQUIRED)

daemon_library(net crypto.cpp fields.cpp http.cpp)
target_link_libraries(culprit_net PUBLIC Boost::json PRIVATE CURL::libcurl OpenSSL::Crypto)
