#include "runtime/cpu/probe.h"

#include "base/memory.h"
#include "base/text.h"
#include "runtime/cpu/cc.h"

#include <errno.h>
#include <hwloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

static void add_if(json_t *names, const char *name, bool present)
{
    if (present) json_array_append_new(names, json_string(name));
}

#if defined(__x86_64__)
/* What hwloc calls the vendor, family and model. */
static const char *const identity_keys[] = {"CPUVendor", "CPUFamilyNumber", "CPUModelNumber"};

/* The builtin also asks whether the operating system saves the wider registers. Returns whether
 * the processor is QEMU's emulation of one. */
static bool find_features(json_t *isas, json_t *features)
{
#define HAS(feature) (__builtin_cpu_supports(feature) != 0)
    unsigned a = 0, b = 0, c = 0, d = 0;
    __get_cpuid(1, &a, &b, &c, &d);
    bool f16c = HAS("avx") && (c & bit_F16C);
    bool avx2 = HAS("avx2") && HAS("fma") && HAS("bmi2") && f16c;
    add_if(isas, "sse2", true);
    add_if(isas, "sse4.1", HAS("sse4.1"));
    add_if(isas, "avx", HAS("avx"));
    add_if(isas, "avx2", avx2);
    add_if(isas, "avx512",
           avx2 && HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl"));
    add_if(features, "fma", HAS("fma"));
    add_if(features, "f16c", f16c);
    if (__get_cpuid_count(7, 0, &a, &b, &c, &d)) {
        add_if(features, "erms", b >> 9 & 1);
        add_if(features, "fsrm", d >> 4 & 1);
        add_if(features, "movdir64b", c >> 28 & 1);
    }
    __cpuid(0x40000000, a, b, c, d);
    return memcmp(&b, "TCGT", sizeof b) == 0;
}
#else
static const char *const identity_keys[] = {"CPUImplementer", "CPUImplementer", "CPUPart"};

static bool find_features(json_t *isas, json_t *features)
{
    bool neon = false;
    bool emulated = false;
#if defined(__aarch64__)
    neon = getauxval(AT_HWCAP) & HWCAP_ASIMD;
    /* Arm keeps the implementer 0 for software, and QEMU's own processor has it. */
    if (getauxval(AT_HWCAP) & HWCAP_CPUID) {
        unsigned long identity = 0;
        __asm__ volatile("mrs %0, midr_el1" : "=r"(identity));
        emulated = (identity >> 24 & 0xff) == 0;
    }
#endif
    add_if(isas, "neon", neon);
    add_if(features, "fma", neon);
    return emulated;
}
#endif

/* An emulator may pose as any processor, but from Linux 6.1 the kernel names its own kind. */
static bool kernel_is_foreign(const char *arch)
{
    char own[32] = "";
    FILE *file = fopen("/proc/sys/kernel/arch", "re");
    if (!file) return false;
    bool is_foreign = fscanf(file, "%31s", own) == 1 && strcmp(own, arch) != 0;
    fclose(file);
    return is_foreign;
}

static const char *package_fact(hwloc_topology_t topology, const char *key)
{
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    const char *fact =
        hwloc_obj_get_info_by_name(package ? package : hwloc_get_root_obj(topology), key);
    return fact ? fact : "";
}

/* "Intel(R) Xeon(R) Gold" becomes "Intel Xeon Gold". */
static void drop_brackets(char *text)
{
    for (char *end; (text = strchr(text, '(')) && (end = strchr(text, ')'));)
        memmove(text, end + 1, strlen(end + 1) + 1);
}

/* Each NUMA node, with its share of `cpus`, of which the first `cores` are on a core each. */
static json_t *describe_nodes(hwloc_topology_t topology, const json_t *cpus, size_t cores)
{
    json_t *nodes = json_array();
    for (hwloc_obj_t node = NULL;
         (node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node));) {
        json_t *own = json_array();
        int own_cores = 0;
        for (size_t i = 0; i < json_array_size(cpus); i++) {
            json_t *cpu = json_array_get(cpus, i);
            if (!hwloc_bitmap_isset(node->cpuset, (unsigned)json_integer_value(cpu))) continue;
            json_array_append(own, cpu);
            own_cores += i < cores;
        }
        json_array_append_new(nodes, json_pack("{si so si}", "id", (int)node->os_index, "cpus", own,
                                               "cores", own_cores));
    }
    return nodes;
}

/* Sets `cpus` (runtime/cpu/team.h), `threads`, `cores`, `caches` and `nodes`. */
static void describe_allowed(hwloc_topology_t topology, json_t *facts)
{
    hwloc_bitmap_t left = hwloc_bitmap_alloc();
    if (hwloc_get_cpubind(topology, left, HWLOC_CPUBIND_THREAD) != 0) hwloc_bitmap_fill(left);
    hwloc_bitmap_and(left, left, hwloc_topology_get_allowed_cpuset(topology));

    json_t *caches = json_array();
    hwloc_obj_t above = hwloc_get_pu_obj_by_os_index(topology, (unsigned)hwloc_bitmap_first(left));
    for (; above; above = above->parent)
        if (hwloc_obj_type_is_dcache(above->type))
            json_array_append_new(caches, json_integer((json_int_t)above->attr->cache.size));

    json_t *cpus = json_array();
    size_t cores = 0;
    int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    hwloc_bitmap_t here = hwloc_bitmap_alloc();
    for (int round = hwloc_bitmap_weight(left); round > 0; round--) {
        for (hwloc_obj_t core = NULL;
             (core = hwloc_get_next_obj_by_depth(topology, depth, core));) {
            hwloc_bitmap_and(here, left, core->cpuset);
            int cpu = hwloc_bitmap_first(here);
            if (cpu < 0) continue;
            hwloc_bitmap_clr(left, (unsigned)cpu);
            json_array_append_new(cpus, json_integer(cpu));
        }
        if (cores == 0) cores = json_array_size(cpus);
        if (hwloc_bitmap_iszero(left)) break;
    }
    json_object_set_new(facts, "nodes", describe_nodes(topology, cpus, cores));
    json_object_update_new(facts,
                           json_pack("{sI sI so so}", "threads", (json_int_t)json_array_size(cpus),
                                     "cores", (json_int_t)cores, "cpus", cpus, "caches", caches));
    hwloc_bitmap_free(here);
    hwloc_bitmap_free(left);
}

static json_t *describe_hardware(hwloc_topology_t topology)
{
    struct utsname system;
    char library[64] = "";
    uname(&system);
    confstr(_CS_GNU_LIBC_VERSION, library, sizeof library);

    json_t *isas = json_pack("[s]", "scalar");
    json_t *features = json_array();
    bool emulated = find_features(isas, features) || kernel_is_foreign(system.machine);
    const char *name = package_fact(topology, "CPUModel");
    if (!*name) name = system.machine;
    long family = strtol(package_fact(topology, identity_keys[1]), NULL, 0);
    long model = strtol(package_fact(topology, identity_keys[2]), NULL, 0);
    char *machine = text_format("%s%s %ld.%ld %dt", emulated ? "emulated " : "", name, family,
                                model, hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU));
    drop_brackets(machine);
    text_make_slug(machine, ".");

    json_t *facts = json_pack(
        "{ss ss so ss ss ss sI so so s{ss si si} si}", "backend", "cpu", "id", "cpu", "name",
        text_printable(name), "machine", machine, "arch", system.machine, "driver", library,
        "memory_bytes", (json_int_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), "isas", isas,
        "features", features, "cpu", "vendor", package_fact(topology, identity_keys[0]), "family",
        (int)family, "model", (int)model, "numa_nodes",
        hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE));
    if (emulated) json_object_set_new(facts, "emulated", json_true());
    describe_allowed(topology, facts);
    free(machine);
    return facts;
}

json_t *probe_machine(struct error *error)
{
    /* These would visit every core, or every PCI device, for nothing that tuning uses. */
    static const char *const slow_components[] = {"x86", "linuxio", "pci"};
    hwloc_topology_t topology = NULL;
    json_t *facts = NULL;
    if (hwloc_topology_init(&topology) == 0) {
        hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
        for (size_t i = 0; i < COUNT_OF(slow_components); i++)
            hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                          slow_components[i]);
        if (hwloc_topology_load(topology) == 0) facts = describe_hardware(topology);
        hwloc_topology_destroy(topology);
    }
    if (!facts)
        error_set(error, STATUS_FAILED, "cannot read the CPU's topology: %s", strerror(errno));
    return facts;
}

json_t *probe_cpu(struct error *error)
{
    setenv("HWLOC_PLUGINS_PATH", "", false);
    json_t *facts = probe_machine(error);
    if (!facts) return NULL;
    struct error no_compiler;
    json_t *toolchain = cc_identify(&no_compiler);
    json_object_set_new(facts, "toolchain", toolchain ? toolchain : json_string(""));
    return json_pack("[o]", facts);
}
