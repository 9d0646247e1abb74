// Spends half its time in a method that is inlined into `main`, and half in a function that is not.
mod grid {
    pub struct Mesh(pub f64);

    pub trait Relax {
        fn relax(&mut self);
    }

    impl Relax for Mesh {
        #[inline(always)]
        fn relax(&mut self) {
            for _ in 0..30_000_000 {
                self.0 = self.0 * 0.9999999 + 1e-9;
            }
        }
    }

    #[inline(never)]
    pub fn smooth(mut x: f64) -> f64 {
        for _ in 0..30_000_000 {
            x = x * 0.9999998 + 1e-9;
        }
        x
    }
}

use grid::Relax;

fn main() {
    let mut mesh = grid::Mesh(std::env::args().count() as f64);
    mesh.relax();
    println!("{}", grid::smooth(mesh.0));
}
