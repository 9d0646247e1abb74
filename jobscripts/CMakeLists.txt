install(FILES array.sbatch array-analysis.sbatch hybrid.sbatch layouts.sbatch thread-sweep.sbatch
              tune.sbatch
        DESTINATION share/headroom/jobscripts)
install(FILES example.c DESTINATION share/headroom/examples)
add_subdirectory(site)
add_subdirectory(packaging)
