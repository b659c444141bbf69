-- Each row of `code`, with a key under which the same instruction meets itself in other captures.
--
-- column: capture_id       The capture.
-- column: code_id          The instruction.
-- column: kernel_id        The kernel that holds it. Null in a device function.
-- column: home             Its `function_hash`. Without one it matches nothing elsewhere, so this is the capture.
-- column: place            Tells it apart within `home`.
-- column: vaddr (address)  Its address in the ELF file.
-- column: text             Its disassembly.
-- column: source           Its innermost file and line.
select
    capture_id, code_id, kernel_id,
    coalesce(function_hash, capture_id) as home,
    case when function_hash is null then code_id else function_offset end as place,
    vaddr, text,
    case when line > 0 then file || ':' || cast(line as varchar) end as source
from code
