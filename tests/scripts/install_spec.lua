local system = require "tests.support.system"

describe("an installed hone", function()
  local scratch = system.scratch()
  local prefix = scratch:path "préfixe moved"
  local env = { PATH = prefix .. "/bin:" .. os.getenv "PATH" }

  local function output(words, more_env)
    local result = scratch:run(words, more_env or env)
    assert.equal(0, result.status, result.stderr)
    return result.stdout, result.stderr
  end

  setup(function()
    output { system.root .. "/scripts/install", "first place" }
    assert(os.rename(scratch:path "first place", prefix))
  end)

  it("tunes and exports", function()
    output { "hone", "tune", "copy", "bytes=4K", "--device", "cpu", "--max-evals", "2" }
    output { "hone", "export", "copy", "-o", "tuned.h" }
    assert.matches("hone_copy(", scratch:read "tuned.h", 1, true)
  end)

  it("builds a program against libhone through pkg-config", function()
    system.need_tools "pkg-config"
    local flags = output({ "pkg-config", "--cflags", "--libs", "hone" },
      { PKG_CONFIG_PATH = prefix .. "/lib/pkgconfig" })
    scratch:write("app.c", "#include <hone.h>\nint main(void) { hone_close(0); }\n")
    output { "sh", "-c", "cc -Werror=implicit app.c -o app " .. flags }
    output({ "./app" }, { LD_LIBRARY_PATH = prefix .. "/lib" })
  end)

  it("has a man page that formats without warnings", function()
    system.need_tools "man"
    local page, warnings = output({ "man", "--warnings", "-l", prefix .. "/share/man/man1/hone.1" },
      { LC_ALL = "C.UTF-8" })
    assert.equal("", warnings)
    assert.matches("hone tune.*%-%-budget TIME", page)
  end)

  it("completes commands, kernels, options, values and files in bash", function()
    local function complete(...)
      return output { "bash", "-c", [[
        . "$0"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _hone hone "${!#}"
        echo "${COMPREPLY[*]}"]], prefix .. "/share/bash-completion/completions/hone", "hone", ... }
    end
    scratch:write("mine.lua", "")
    assert.equal("tune\n", complete "tu")
    assert.equal("triad\n", complete("tune", "tri"))
    assert.equal("--budget\n", complete("tune", "copy", "--bu"))
    assert.equal("hot cold\n", complete("tune", "--cache", ""))
    assert.equal("cold\n", complete("tune", "--cache", "=", "c"))
    assert.equal("mine.lua\n", complete("tune", "min"))
    assert.equal("merge\n", complete("db", "mer"))
  end)

  it("completes in zsh", function()
    system.need_tools "zsh"
    -- Completion runs only in a line editor, so this types into a shell on a pseudo-terminal.
    local screen = output { "zsh", "-fc", [[
      zmodload zsh/zpty
      zpty shell zsh -fi
      zpty -w shell "fpath+=(${(q)0}); autoload compinit; compinit -uD"
      zpty -w shell $'hone tu\ttri\t--cac\tc\t\C-aecho got: \C-e end$?'
      zpty -r shell screen '* end0*'
      print -r -- $screen]], prefix .. "/share/zsh/site-functions" }
    assert.matches("got: hone tune triad --cache cold end0", screen, 1, true)
  end)
end)

describe("the Debian package", function()
  it("holds a working program, and depends on a compiler", function()
    system.need_tools "dpkg-shlibdeps"
    local scratch = system.scratch()
    local package = system.output({ "scripts/package", scratch.folder }):match "[^\n]*"
    local depends = system.output { "dpkg-deb", "--field", package, "Depends" }
    assert.matches("^gcc, libc6%-dev, libc6 ", depends)
    system.output { "dpkg-deb", "--extract", package, scratch:path "root" }
    assert.matches("^hone ", system.output { scratch:path "root/usr/bin/hone", "--version" })
    assert.is_true(system.exists(scratch:path "root/usr/share/man/man1/hone.1.gz"))
    assert.is_true(system.exists(scratch:path "root/usr/share/doc/hone/families/records.md"))
  end)
end)
