set(CMAKE_INSTALL_DOCDIR share/doc/monitor-cnode)
include(GNUInstallDirs)

set(MANUAL_DIR ${PROJECT_SOURCE_DIR}/docker/manual)
add_custom_command(OUTPUT monitor_cnode.1.gz
                   COMMAND ${MANUAL_DIR}/make-man-page $<TARGET_FILE:monitor_cnode> > monitor_cnode.1
                   COMMAND gzip -9nf monitor_cnode.1
                   DEPENDS monitor_cnode ${MANUAL_DIR}/make-man-page ${MANUAL_DIR}/monitor_cnode.1.in)
add_custom_target(man_page ALL DEPENDS monitor_cnode.1.gz)

install(TARGETS monitor_cnode)
install(FILES ${CMAKE_BINARY_DIR}/monitor_cnode.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${MANUAL_DIR}/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME monitor_cnode)
install(FILES docker/systemd/monitor_cnode.service DESTINATION lib/systemd/system)
install(FILES docker/systemd/environment docker/prometheus/monitor_cnode.rules.yml
        DESTINATION ${CMAKE_INSTALL_DATADIR}/monitor_cnode)
install(DIRECTORY specs DESTINATION ${CMAKE_INSTALL_DATADIR}/monitor_cnode)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME monitor-cnode)
set(CPACK_PACKAGE_CONTACT "The monitor_cnode project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "runtime monitor for Erlang and Elixir nodes")
set(CPACK_PACKAGE_DESCRIPTION "Attaches to a running node and checks properties of its processes.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
include(CPack)
