/* Runs a kernel on the first OpenCL device, and prints how many seconds it waited in clFinish. */
#define CL_TARGET_OPENCL_VERSION 120
#include "nap.h"

#include <CL/cl.h>

static const char *source = "kernel void iterate(global float *x) {"
                            "    float y = x[get_global_id(0)];"
                            "    for (int i = 0; i < 100000; i++) y = y * y * 0.3f + 0.5f;"
                            "    x[get_global_id(0)] = y;"
                            "}";

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

__attribute__((noinline)) double step(cl_command_queue queue, cl_kernel kernel, size_t items) {
    expect(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL), "launch");
    double start = now();
    expect(!clFinish(queue), "finish");
    return now() - start;
}

int main(void) {
    static float values[256];
    cl_platform_id platform;
    cl_device_id device;
    expect(!clGetPlatformIDs(1, &platform, NULL), "platform");
    expect(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    expect(!clBuildProgram(program, 1, &device, "", NULL, NULL), "build");
    cl_kernel kernel = clCreateKernel(program, "iterate", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    expect(!clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer), "argument");
    double waited = 0;
    while (waited < 1)
        waited += step(queue, kernel, sizeof values / sizeof *values);
    printf("%.3f\n", waited);
    return 0;
}
