! Names phases of a Fortran program for Headroom, as headroom.h does for C. Compile this file with
! the program; before glibc 2.34, also link with -ldl. Without the preload the calls do nothing.
module headroom
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: headroom_phase_begin, headroom_phase_end

  interface
    function dlsym(library, symbol) bind(c)
      import :: c_ptr, c_char, c_funptr
      type(c_ptr), value :: library
      character(kind=c_char), intent(in) :: symbol(*)
      type(c_funptr) :: dlsym
    end function dlsym
  end interface

  abstract interface
    subroutine phase_function(name) bind(c)
      import :: c_char
      character(kind=c_char), intent(in) :: name(*)
    end subroutine phase_function
  end interface

contains

  subroutine headroom_phase_begin(name)
    character(len=*), intent(in) :: name
    call call_if_present('headroom_runtime_phase_begin', name)
  end subroutine headroom_phase_begin

  subroutine headroom_phase_end(name)
    character(len=*), intent(in) :: name
    call call_if_present('headroom_runtime_phase_end', name)
  end subroutine headroom_phase_end

  subroutine call_if_present(symbol, name)
    character(len=*), intent(in) :: symbol, name
    type(c_funptr) :: address
    procedure(phase_function), pointer :: found

    address = dlsym(c_null_ptr, symbol // c_null_char)
    if (.not. c_associated(address)) return
    call c_f_procpointer(address, found)
    call found(trim(name) // c_null_char)
  end subroutine call_if_present

end module headroom
