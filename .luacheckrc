std = "lua54"
max_line_length = 100
exclude_files = { "build" }
files["tests"] = { std = "+busted" }

-- Specs and built-in kernels are given `hone`.
for _, folder in ipairs { "templates", "examples", "bench", "tests/cases" } do
  files[folder] = { read_globals = { "hone" } }
end

-- Standard output is for a command's data alone.
for _, folder in ipairs { "spec", "generator" } do
  files[folder] = { not_globals = { "print", "io.write", "io.stdout" } }
end
