common_library = static_library('test_common', 'files.c', 'lifetime.c', 'process.c', dependencies: cmocka)

# Every test that uses cmocka gets these helpers with it.
cmocka = declare_dependency(link_with: common_library, dependencies: cmocka)
