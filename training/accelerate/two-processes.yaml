# Two processes on one machine: two GPUs, or two CPU processes if there is none.
# MULTI_GPU is right for CPUs too; accelerate's --cpu mode would start a single process.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
main_process_ip: 127.0.0.1
mixed_precision: "no"
