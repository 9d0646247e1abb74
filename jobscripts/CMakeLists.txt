install(FILES array.sbatch array-analysis.sbatch hybrid.sbatch layouts.sbatch thread-sweep.sbatch
              tune.sbatch
        DESTINATION share/headroom/jobscripts)
add_subdirectory(site)
