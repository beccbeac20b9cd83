# SPDX-License-Identifier: GPL-2.0-or-later
"""What becomes of each option of clang's that pto-cc does not act on itself.

An option is passed on only if it is known to leave code that lowering can
take. A name that ends in "=" takes any value, one that ends in "*" any ending,
and each -fNAME has its -fno-NAME.
"""

from ..host import ToolError

_LANGUAGE = '''
    -ansi -pedantic -pedantic-errors -std= -trigraphs -faccess-control
    -faligned-allocation -faligned-new -faligned-new= -fasm -fbracket-depth=
    -fbuiltin -fbuiltin-* -fchar8_t -fcheck-new -fconstexpr-* -fcoroutines
    -fcxx-exceptions -fdeclspec -fdelayed-template-parsing -fdigraphs
    -fdollars-in-identifiers -felide-constructors -fenable-matrix -fexceptions
    -fexec-charset= -fexperimental-library -fextended-identifiers -ffor-scope
    -ffreestanding -fgnu-keywords -fgnu89-inline -fgnuc-version= -fhosted
    -finput-charset= -flax-vector-conversions -flax-vector-conversions=
    -fms-extensions -fnew-alignment= -fopenmp-simd -foperator-names
    -fpermissive -frelaxed-template-template-args -frtti -fsigned-bitfields
    -fsigned-char -fsized-deallocation -fstrict-flex-arrays= -ftemplate-*
    -fthreadsafe-statics -ftrigraphs -funsigned-char -fwritable-strings'''
_PREPROCESSOR = '''
    -C -CC -D* -H -MD -MF* -MG -MMD -MP -MQ* -MT* -MV -P -U* -dD -dE -dI -dM
    -idirafter* -imacros* -include* -iquote* -isystem* -nobuiltininc -nostdinc
    -nostdinc++ -nostdlibinc -undef -fdirectives-only -ffile-reproducible
    -fkeep-system-includes -fmacro-prefix-map= -fminimize-whitespace
    -fpch-preprocess -frewrite-includes -fuse-line-directives'''
_DIAGNOSTICS = '''
    -R* -W* -w -fansi-escape-codes -fcaret-diagnostics -fcolor-diagnostics
    -fcrash-diagnostics -fdiagnostics-* -felide-type -ferror-limit=
    -fmacro-backtrace-limit= -fmax-errors= -fmessage-length=
    -fparse-all-comments -fshow-* -fspell-checking -ftabstop= -ftime-report'''
_OPTIMISATION = '''
    -O* -fapprox-func -fassociative-math -fassume-* -fcomplex-arithmetic=
    -fcx-fortran-rules -fcx-limited-range -fdelete-null-pointer-checks
    -fexcess-precision= -ffast-math -ffinite-loops -ffinite-math-only
    -ffp-contract= -ffp-exception-behavior= -ffp-model= -fhonor-infinities
    -fhonor-nans -finline -finline-functions -finline-hint-functions
    -fjump-tables -fmath-errno -fmerge-all-constants -fomit-frame-pointer
    -foptimize-sibling-calls -fprotect-parens -freciprocal-math -frounding-math
    -fsigned-zeros -fslp-vectorize -fstrict-aliasing -fstrict-enums
    -fstrict-float-cast-overflow -fstrict-overflow -fstrict-return
    -fstrict-vtable-pointers -fstruct-path-tbaa -ftrapping-math
    -ftree-slp-vectorize -ftree-vectorize -funroll-loops
    -funsafe-math-optimizations -fvectorize -fwrapv'''
_LAYOUT = '''
    -falign-functions -falign-functions= -falign-loops= -fcommon
    -fc++-static-destructors -fdata-sections -femit-all-decls
    -fforce-emit-vtables -ffunction-sections -fident
    -fkeep-persistent-storage-variables -fkeep-static-consts -fmax-type-align=
    -fpack-struct -fpack-struct= -fshort-enums -fshort-wchar
    -funique-section-names -fuse-cxa-atexit -fvisibility-* -fvisibility=
    -fzero-initialized-in-bss -mcmodel=medany -mcmodel=medium -mcmodel=medlow
    -mcmodel=small -mno-omit-leaf-frame-pointer -momit-leaf-frame-pointer
    -ffixed-x9 -ffixed-x18 -ffixed-x19 -ffixed-x20 -ffixed-x21 -ffixed-x22
    -ffixed-x23 -ffixed-x24'''
_DEBUGGING = '''
    -g -g0 -g1 -g2 -g3 -gcolumn-info -gdwarf -gdwarf-2 -gdwarf-3 -gdwarf-4
    -gdwarf-aranges -gdwarf32 -gfull -ggdb* -ggnu-pubnames -gline-tables-only
    -glldb -gmlt -gno-* -gpubnames -grecord-* -gstrict-dwarf
    -fasynchronous-unwind-tables -fdebug-compilation-dir= -fdebug-macro
    -fdebug-prefix-map= -feliminate-unused-debug-* -ffile-compilation-dir=
    -ffile-prefix-map= -fforce-dwarf-frame -flimit-debug-info
    -frecord-command-line -frecord-gcc-switches -fstandalone-debug
    -funwind-tables'''
_CHECKS = '''
    --coverage -coverage -finstrument-functions -fprofile-arcs
    -finstrument-functions-after-inlining -fprofile-exclude-files=
    -fprofile-filter-files= -fprofile-update= -fsanitize-ignorelist=
    -fsanitize-recover -fsanitize-recover= -fsanitize-trap -fsanitize-trap=
    -fsanitize-undefined-* -fsanitize= -fstack-protector -fstack-protector-all
    -fstack-protector-strong -fstack-usage -ftest-coverage -ftrap-function=
    -ftrapv -ftrapv-handler= -ftrivial-auto-var-init= --param='''
PASSED_ON = frozenset(' '.join([
    _LANGUAGE, _PREPROCESSOR, _DIAGNOSTICS, _OPTIMISATION, _LAYOUT, _DEBUGGING,
    _CHECKS]).split())
# The value may be the next argument.
WITH_VALUE = frozenset('''
    -D -MF -MQ -MT -U -idirafter -imacros -include -iquote -isystem --param
    -Xclang -mllvm'''.split())

# What these ask for is always so, or is something that no program can tell.
WITHOUT_EFFECT = frozenset('''
    -Qunused-arguments -no-canonical-prefixes -no-pie -nopie -pipe -pthread
    -rdynamic -rtlib=compiler-rt -static -static-libgcc -static-libstdc++
    -stdlib=libc++ -gz -gz= -faddrsig -fcf-protection=none
    -fdirect-access-external-data -fdwarf2-cfi-asm -ffat-lto-objects
    -fintegrated-as -flto -flto= -fplt -fsemantic-interposition
    -fstack-clash-protection -ftls-model= -fuse-init-array -fuse-ld=bfd
    -fverbose-asm -mabi=lp64 -mlittle-endian -mno-relax -mno-save-restore
    -mstrict-align

    -falign-jumps -falign-jumps= -falign-labels -falign-labels= -falign-loops
    -fcaller-saves -fdefer-pop -fdevirtualize -fexpensive-optimizations
    -ffloat-store -fgcse -fgcse-* -finline-functions-called-once
    -finline-limit= -finline-small-functions -fipa-cp -fivopts
    -fmerge-constants -fmodulo-sched -fpeel-loops -fprefetch-loop-arrays
    -frandom-seed= -frename-registers -freorder-blocks -fschedule-insns
    -fschedule-insns2 -fstrength-reduce -ftracer -ftree-dce -ftree-ter
    -ftree-vrp -funroll-all-loops -funit-at-a-time -funswitch-loops
    -fuse-linker-plugin -fvar-tracking -fweb -fwhole-program'''.split())

# Why the better known of the others are refused. Their -fno- forms are not.
_REFUSED = {
    'a program is one static executable at a fixed address':
        '-shared -pie -static-pie -shared-libgcc -dynamic',
    'there is one PTO, with one calling convention':
        '''-m32 -m64 -mabi= -march= -mtune= -target -mbig-endian -mcmodel=
        -femulated-tls -ffixed-* -fcall-saved-*
        -fpcc-struct-return -fsjlj-exceptions''',
    'there is no run-time library for it':
        '''-p -pg -fblocks -fcs-profile-generate* -fmemory-profile* -fopenmp
        -fopenmp= -fprofile-generate* -fprofile-instr-generate* -fsplit-stack
        -fcoverage-mapping -fsanitize-coverage= -fstack-check -fxray-*''',
    "it would describe or change clang's RISC-V code, and not PTO's":
        '''-emit-llvm -fbasic-block-* -fcf-protection -fcf-protection=
        -fembed-bitcode* -fpatchable-function-entry= -fstack-size-section
        -fzero-call-used-regs= -gdwarf64 -gsplit-dwarf*''',
    'GNU ld does the linking': '-fuse-ld= --ld-path=',
}

# The checks of -fsanitize=undefined that need a type's run-time description.
NO_SANITIZERS = 'function,vptr'
_SANITIZERS = '''
    undefined alignment array-bounds bool bounds builtin enum
    float-cast-overflow float-divide-by-zero implicit-conversion
    implicit-integer-arithmetic-value-change implicit-integer-sign-change
    implicit-integer-truncation implicit-signed-integer-truncation
    implicit-unsigned-integer-truncation integer integer-divide-by-zero
    local-bounds nonnull-attribute null nullability nullability-arg
    nullability-assign nullability-return object-size pointer-overflow return
    returns-nonnull-attribute shift shift-base shift-exponent
    signed-integer-overflow unreachable unsigned-integer-overflow
    unsigned-shift-base vla-bound'''


def _names(option: str) -> set[str]:
    """Each way in which a table could list it."""
    if option.startswith('-fno-'):
        option = '-f' + option.removeprefix('-fno-')
    return {option, ''.join(option.partition('=')[:2]),
            *(option[:end] + '*' for end in range(2, 32))}


def is_passed_on(option: str) -> bool:
    """False if it has no effect; an error if it cannot be honoured."""
    if option.startswith('-fsanitize='):
        for name in option.partition('=')[2].split(','):
            if name not in _SANITIZERS.split():
                raise ToolError(f"unsupported option '-fsanitize={name}': "
                                'there is no run-time library for it')
    names = _names(option)
    if names & WITHOUT_EFFECT:
        return False
    if names & PASSED_ON:
        return True
    for reason, options in _REFUSED.items():
        if not names.isdisjoint(options.split()):
            if option.startswith('-fno-'):
                return False
            raise ToolError(f"unsupported option '{option}': {reason}")
    raise ToolError(f"unknown option '{option}'; try --help")
