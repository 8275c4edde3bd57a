mockdriver_library(api SOURCES error.cpp LINKS mockdriver_os)
