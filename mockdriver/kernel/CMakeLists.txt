mockdriver_library(kernel SOURCES launch.cpp LINKS mockdriver_os)
