! A sum over data in L1 that only its flags keep from being vectorised.
program followed
  implicit none
  real(8) :: x(1024), total, seconds
  integer, volatile :: length = 1024
  integer :: i
  call random_number(x)
  total = 0
  seconds = 0
  do while (seconds < 0.125)
    do i = 1, 2000
      total = total + sum(x(1:length)**2)
    end do
    call cpu_time(seconds)
  end do
  print *, total
end program
