find_package(CURL 7.85 REQUIRED)
find_package(OpenSSL 3 REQUIRED)

daemon_library(net crypto.cpp http.cpp)
target_link_libraries(culprit_net PRIVATE CURL::libcurl OpenSSL::Crypto)
