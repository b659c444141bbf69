//! The layouts and traps that the real captures lack.

use super::*;

const DISPATCHES: &str = "select dispatch_id, name, grid_size, workgroup_size, end_ns - start_ns, lds_bytes, vgprs
    from dispatches left join kernels using (capture_id, kernel_id) order by start_ns";

#[test]
fn samples_of_unknown_code_and_launches_are_kept() {
    let scratch = ingested(HOST_TRAP);
    assert_eq!(scratch.rows(SAMPLES), HOST_TRAP_ROWS);
    assert_eq!(scratch.rows(FINDINGS), [""; 0]);
}

#[test]
fn a_kernel_trace_without_dispatch_ids_and_with_bare_quotes_in_a_name() {
    let scratch = ingested(
        "Kind,Agent_Id,Queue_Id,Kernel_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp,\
         Private_Segment_Size,Group_Segment_Size,Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,\
         Grid_Size_X,Grid_Size_Y,Grid_Size_Z\n\
         \"KERNEL_DISPATCH\",2,1,5,\"tagged<\"a\", \"b\">(int)\",1,100,150,0,640,64,2,1,1024,4,1\n\
         \"KERNEL_DISPATCH\",2,1,6,\"odd\"one.kd\",2,200,290,0,0,64,1,1,64,1,1\n",
    );
    let expected = [r#","tagged<""a"", ""b"">(int)",4096,128,50,640,"#, r#","odd""one",64,64,90,0,"#];
    assert_eq!(scratch.rows(DISPATCHES), expected);
}

#[test]
fn rocprof_v1_sums_instances_and_times_the_kernel_alone() {
    let scratch = ingested(
        "Index,KernelName,gpu-id,queue-id,queue-index,pid,tid,grd,wgr,lds,scr,arch_vgpr,accum_vgpr,sgpr,wave_size,sig,\
         obj,TCC_HIT[0],TCC_HIT[1],L2CacheHit,DispatchNs,BeginNs,EndNs,CompleteNs,DurationNs\n\
         0,\"copy(int*, int) [clone .kd]\",2,0,0,9,9,512,256,1024,0,12,4,16,64,0x0,0x7f00,3,4,87.5,10,20,50,90,30\n\
         1,\"copy(int*, int) [clone .kd]\",2,0,2,9,9,256,256,1024,0,12,4,16,64,0x0,0x7f00,5,6,,91,95,99,120,4\n",
    );
    assert_eq!(scratch.rows(COUNTERS), ["0,L2CacheHit,87.5", "0,TCC_HIT,7.0", "1,TCC_HIT,11.0"]);
    let expected = ["0,\"copy(int*, int)\",512,256,30,1024,16", "1,\"copy(int*, int)\",256,256,4,1024,16"];
    assert_eq!(scratch.rows(DISPATCHES), expected);
}

#[test]
fn rocprof_v2_has_a_row_for_each_chiplet() {
    let scratch = ingested(
        "Dispatch_ID,GPU_ID,Queue_ID,PID,TID,GRD,WGR,Kernel_Name,Start_Timestamp,End_Timestamp,XCC_Index,SQ_WAVES\n\n\
         1,2,1,9,9,512,64,\"fill (.kd)\",10,30,0,5.000000\n\
         1,2,1,9,9,512,64,\"fill (.kd)\",10,30,1,3.000000\n",
    );
    assert_eq!(scratch.rows(COUNTERS), ["1,SQ_WAVES,8.0"]);
    assert_eq!(scratch.rows(DISPATCHES), ["1,fill,512,64,20,,"]);
}

#[test]
fn replays_are_not_summed() {
    let scratch = ingested(
        "Dispatch_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value\n\
         1,Agent 2,k,SQ_WAVES,4\n1,Agent 2,k,TCC_HIT[0],1\n1,Agent 2,k,TCC_HIT[1],2\n\
         1,Agent 2,k,SQ_WAVES,4\n1,Agent 2,k,TCC_HIT[0],10\n1,Agent 2,k,TCC_HIT[1],20\n",
    );
    assert_eq!(scratch.rows(COUNTERS), ["1,SQ_WAVES,4.0", "1,SQ_WAVES,4.0", "1,TCC_HIT,3.0", "1,TCC_HIT,30.0"]);
}

#[test]
fn converted_databases_give_a_capture_for_each_process() {
    let scratch = Scratch::empty();
    scratch.write(
        "in/out_counter_collection_trace.csv",
        "Guid,Dispatch_Id,Agent_Id,Kernel_Name,Lds_Block_Size,Counter_Name,Counter_Value\n\
         a,1,Agent 2,first,100,SQ_WAVES,4\nb,1,Agent 2,second,200,SQ_WAVES,8\nstray\n",
    );
    scratch.write(
        "in/out_pc_sampling_host_trap_trace.csv",
        "Guid,Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction,Instruction_Comment,Correlation_Id\n\
         b,5,1,1,s_nop 0,,1\na,6,1,1,s_nop 0,,1\nb,7,1,1,s_nop 0,,1\n",
    );
    scratch.ingest().succeeds();
    let query = "select lds_bytes, value, count(time_ns) from dispatches d
        join counters c on c.capture_id = d.capture_id join pc_samples s on s.capture_id = d.capture_id
        group by 1, 2 order by 1";
    assert_eq!(scratch.rows(query), ["100,4.0,1", "200,8.0,2"]);
    assert_eq!(scratch.rows(FINDINGS), ["stray_rows,1"]);
}

#[test]
fn listings_in_every_form() {
    let forms = [
        ("Line,Instruction,Hitcount,Cycles,Source Reference\r\n12,\"s_mov_b32 s0, 1\",4,16,a.cpp:3\r\n", ",a.cpp"),
        ("Line,Instruction,Hitcount,Cycles,C++ Reference\r\n12,\"s_mov_b32 s0, 1\",4,16,a.cpp:3\r\n", ",a.cpp"),
        ("Line,Instruction,Hitcount,Cycles,Addr,C++ Reference\r\n12,\"s_mov_b32 s0, 1\",4,16,0,a.cpp:3\r\n", ",a.cpp"),
        (
            "Addr,Instruction,Hitcount,Cycles,C++ Reference\r\n0x0,; Begin ATT ASM,0,0,\r\n\
             0x100,\"s_mov_b32 s0, 1\",4,16,a.cpp:3\r\n",
            ",a.cpp",
        ),
        (
            "CodeObj, Vaddr, Instruction, Hitcount, Latency, Source\n1,256,\"s_mov_b32 s0, 1\",4,16,/x, y/a.cpp:3\n",
            ",\"/x, y/a.cpp\"",
        ),
    ];
    let query = "select text, hits, latency, stall, file, line from instruction_stats join code using (code_id)";
    for (text, stall_and_file) in forms {
        assert_eq!(ingested(text).rows(query), [format!("\"s_mov_b32 s0, 1\",4,16,{stall_and_file},3")], "{text}");
    }
}

#[test]
fn a_command_of_several_lines_in_sysinfo() {
    let scratch = Scratch::empty();
    scratch.write("in/timestamps.csv", "Dispatch_ID,Kernel_Name,GPU_ID,Start_Timestamp,End_Timestamp\n0,k,2,5,9\n");
    scratch.write(
        "in/sysinfo.csv",
        "command,gpu_model,gpu_arch,gpu_l1,gpu_l2,cu_per_gpu,max_sclk\n\"python -c 'a\nb'\",MI200,gfx90a,16,8192,104,0\n",
    );
    scratch.ingest().succeeds();
    let query = "select name, target, l1_bytes, l2_bytes, compute_units, clock_mhz from agents";
    assert_eq!(scratch.rows(query), ["MI200,gfx90a,16384,8388608,104,"]);
    assert_eq!(scratch.rows(DISPATCHES), ["0,k,,,4,,"]);
}
