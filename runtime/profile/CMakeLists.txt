# Tables in memory. Needs libc alone, because the preloaded library links it.
add_library(hr_profile STATIC error.c profile.c schema.c)
target_link_libraries(hr_profile PUBLIC m)
