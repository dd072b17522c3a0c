/* Starts a driver and describes its devices, without making a context. */
#include "runtime/gpu/gpu.h"

#include "base/text.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

bool gpu_start(const struct gpu_vendor *vendor, int *device_count, struct error *error)
{
    if (vendor->tune_start) vendor->tune_start();
    if (!library_open(vendor->driver_library, error)) return false;
    /* HIP's init calls the lack of a device an invalid one; the count says it plainly. */
    int started = vendor->driver->init(0);
    int counted = vendor->driver->device_count(device_count);
    if (started == GPU_NO_DEVICE || counted == GPU_NO_DEVICE ||
        (counted == GPU_SUCCESS && *device_count == 0))
        return FAIL(error, STATUS_FAILED, "no %s device: %s is installed, but finds no GPU",
                    vendor->name, vendor->driver_library->title);
    if (started != GPU_SUCCESS || counted != GPU_SUCCESS)
        return FAIL(error, STATUS_FAILED, "%s does not start: %s", vendor->driver_library->title,
                    vendor->describe(started != GPU_SUCCESS ? started : counted));
    return true;
}

/* A library that stands in for the vendor's exports hone_stand_in, which gives a word for what
 * it is. The word goes into the machine's name, so its results never pass for the hardware's. */
static void add_names(json_t *facts, const struct gpu_vendor *vendor, const char *hardware)
{
    const char *(*stand_in)(void) = NULL;
    void *address = dlsym(vendor->driver_library->handle, "hone_stand_in");
    memcpy((void *)&stand_in, (const void *)&address, sizeof address);

    char *name = stand_in ? text_format("%s (%s)", hardware, stand_in()) : strdup(hardware);
    char *machine = text_format("%s %s", stand_in ? stand_in() : "", hardware);
    text_make_slug(machine, "");
    json_object_set_new(facts, "name", text_from_bytes(name, strlen(name)));
    json_object_set_new(facts, "machine", json_string(machine));
    if (stand_in) json_object_set_new(facts, "emulated", json_true());
    free(name);
    free(machine);
}

static json_t *describe_device(const struct gpu_vendor *vendor, int ordinal, struct error *error)
{
    const struct gpu_driver *driver = vendor->driver;
    int device = 0;
    char name[256] = "";
    char bus_id[32] = "";
    size_t memory_bytes = 0;
    int values[GPU_ATTRIBUTE_COUNT] = {0};
    int result = driver->device_get(&device, ordinal);
    if (!result) result = driver->device_name(name, sizeof name - 1, device);
    if (!result) result = driver->device_bus_id(bus_id, sizeof bus_id - 1, device);
    if (!result) result = driver->device_memory(&memory_bytes, device);
    for (size_t i = 0; i < GPU_ATTRIBUTE_COUNT && !result; i++)
        result = driver->attribute(&values[i], vendor->attributes[i], device);
    if (result) {
        error_set(error, STATUS_FAILED, "cannot describe %s:%d: %s", vendor->name, ordinal,
                  vendor->describe(result));
        return NULL;
    }

    json_t *facts = json_pack("{s:s, s:o, s:s, s:I, s:[i], s:f}", "backend", vendor->name, "id",
                              json_sprintf("%s:%d", vendor->name, ordinal), "bus_id", bus_id,
                              "memory_bytes", (json_int_t)memory_bytes, "caches",
                              values[GPU_L2_BYTES], "clock_hz", values[GPU_CLOCK_KHZ] * 1e3);
    json_object_set_new(facts, "sms", json_integer(values[GPU_SMS]));
    json_object_set_new(facts, "wave", json_integer(values[GPU_WAVE]));
    json_object_set_new(facts, "max_block", json_integer(values[GPU_MAX_BLOCK]));
    json_object_set_new(facts, "max_threads_per_sm", json_integer(values[GPU_SM_THREADS]));
    json_object_set_new(facts, "max_shared_bytes", json_integer(values[GPU_MAX_SHARED_BYTES]));
    json_object_set_new(
        facts, "libraries",
        json_pack("[s, s]", vendor->driver_library->path, vendor->compiler_library->path));

    double bus_bytes_per_s = values[GPU_MEMORY_CLOCK_KHZ] * 1e3 * values[GPU_MEMORY_BUS_BITS] / 8;
    if (!vendor->add_facts(facts, device, bus_bytes_per_s, error)) {
        json_decref(facts);
        return NULL;
    }
    /* ROCm has no name for a card that is newer than its list of products. */
    add_names(facts, vendor, *name ? name : json_string_value(json_object_get(facts, "arch")));
    return facts;
}

json_t *gpu_probe(const struct gpu_vendor *vendor, struct error *error)
{
    int count = 0;
    if (!gpu_start(vendor, &count, error) || !library_open(vendor->compiler_library, error))
        return NULL;
    json_t *devices = json_array();
    for (int ordinal = 0; ordinal < count; ordinal++) {
        if (json_array_append_new(devices, describe_device(vendor, ordinal, error)) != 0) {
            json_decref(devices);
            return NULL;
        }
    }
    return devices;
}
