# Calls probe.fuse through its Julia module, as test_julia.py has built it in the current folder.
using Test

module Columns include(joinpath(pwd(), "columns/probe.jl")) end
module Levels include(joinpath(pwd(), "levels/probe.jl")) end
module Stale include(joinpath(pwd(), "stale/probe.jl")) end
module Odd include(joinpath(pwd(), "odd/base.jl")) end
module Structs include(joinpath(pwd(), "structs/spectrum.jl")) end
module Derived include(joinpath(pwd(), "derived/tint.jl")) end
const Probe = Columns.Probe

const params = (; Δt = 0.5, repeats = 3, weights = [4, 8])
whole(extents...) = Float64.(rand(1:99, extents...))

inputs() = (; ρ = whole(11, 5), kind = rand(Int32(0):Int32(1), 11), base = whole(5), table = whole(3, 2),
            q = whole(11, 5, 2), flux = zeros(11, 6), wet = fill(false, 11), z_face = whole(11, 6))

function expected(a)
    q = cat((a.q[:, :, s] .+ 2s .* a.ρ .+ 2 .* a.base' .+ (2 + s) for s in 1:2)...; dims = 3)
    (; q, flux = 3 .* a.z_face .+ a.table[2, a.kind .+ 1] .+ 3, wet = a.kind .> 0)
end

function computes(call, a)
    wanted = expected(a)
    call(a)
    all(a[name] == wanted[name] for name in keys(wanted))
end

function refusal(call)
    try
        call()
    catch error
        return sprint(showerror, error)
    end
    "not refused"
end

step!(a) = Probe.step!(; a..., params...)

@testset "arrays" begin
    @test computes(step!, inputs())
    @test computes(inputs()) do a
        Probe.step!(; Base.structdiff(a, (; a.ρ))..., rho = a.ρ, Deltat = 0.5, repeats = 3, weights = [4, 8],
                    rate = (; scale = 2, offsets = [0 3; 1 4; 2 5]), threads = 1)
    end
    @test computes(step!, merge(inputs(), (; ρ = PermutedDimsArray(whole(5, 11), (2, 1)),
                                           q = view(whole(22, 5, 3), 22:-2:1, :, 1:2:3),
                                           flux = view(zeros(20, 6), 3:13, :))))
    counts = zeros(Int32, 4, 2)
    Probe.count!(; n = counts, levels = 17, columns = 7)
    @test vec(counts) == [fill(17, 7); 0]
    @test all(fetch.([Threads.@spawn computes(step!, inputs()) for _ in 1:50]))
    @test occursin("ρ(ncol, nlev [, nblocks])", string(@doc Probe.step!))
    x = [1.0]
    Odd.Base_.φ!(; ɛ = x, var"end" = 2, stream = 3, threads_ = 1)
    Odd.Base_.phi!(; u025b = x, var"end" = 1, stream = 1)
    @test x == [6]
end

@testset "refusals" begin
    a = inputs()
    before = deepcopy(a)
    changed(; more...) = refusal(() -> step!(merge(a, more)))
    @test occursin("'flux' has the shape (11, 5), but this call needs (11, 6)", changed(flux = zeros(11, 5)))
    @test occursin("'ρ' holds float32, but this call needs float64", changed(ρ = Float32.(a.ρ)))
    @test occursin("'kind' holds another type", changed(kind = Int.(a.kind)))
    @test occursin("'wet' is a Bit", changed(wet = falses(11)))
    @test occursin("no argument or parameter 'tabel'", changed(tabel = 1))
    @test occursin("'flux' is written, and overlaps 'z_face'", changed(flux = a.z_face))
    @test occursin("'ρ' is given twice", changed(rho = a.ρ))
    @test occursin("must give 'y'", refusal(() -> Probe.edge!(; x = a.ρ)))
    @test occursin("the parameter 'Δt' is not set", refusal(() -> Probe.step!(; a...)))
    @test occursin("another version of the model", refusal(() -> Stale.Probe.step!(; a..., params...)))
    @test a == before
end

@testset "ClimaCore's layout" begin
    data, state, y = Levels.Probe.vijfh, whole(5, 4, 4, 3, 2), zeros(4, 4, 1, 2)
    Levels.Probe.edge!(; x = data(view(state, :, :, :, 2:2, :)), y = data(y))
    @test y[:, :, 1, :] == state[3, :, :, 2, :]
    Levels.Probe.edge!(; x = reshape(state[:, :, :, 1:1, :], 5, 16, 2), y = reshape(y, 16, 2))
    @test y[:, :, 1, :] == state[3, :, :, 1, :]
end

# As much of CUDA.jl as the module sees, on the emulator's memory.
struct CuPtr
    address::UInt
end
Base.UInt(pointer::CuPtr) = pointer.address
struct CuStream
    handle::Ptr{Cvoid}
end
struct CuArray{T,N} <: DenseArray{T,N}
    values::Array{T,N}
end
Base.size(array::CuArray) = size(array.values)
Base.pointer(array::CuArray) = CuPtr(UInt(pointer(array.values)))
cuda(name) = Base.Libc.Libdl.dlsym(Probe._model.handle, name)

function upload(array::Array{T}) where {T}
    address = Ref{Ptr{T}}()
    @assert ccall(cuda(:cudaMalloc), Cint, (Ref{Ptr{T}}, Csize_t), address, sizeof(array)) == 0
    CuArray(copyto!(unsafe_wrap(Array, address[], size(array)), array))
end

@testset "a device" begin
    stream = Ref{Ptr{Cvoid}}()
    ccall(cuda(:cudaStreamCreate), Cint, (Ref{Ptr{Cvoid}},), stream)
    a = map(upload, inputs())
    @test computes(map(array -> array.values, a)) do _
        Probe.step!(; a..., params..., stream = CuStream(stream[]))
        @assert ccall(cuda(:cudaDeviceSynchronize), Cint, ()) == 0
    end
    @test occursin("must give `stream", refusal(() -> step!(a)))
    @test occursin("but 'base' is not", refusal(() -> step!(merge(a, (; base = whole(5))))))
end

@testset "structs and extents" begin
    sun = (k = [1.0 3 5; 2 4 6], solar = [10.0, 20], first = Int32[0, 1])
    state = (T = zeros(1, 1), ground = (ρ = [2.0], albedo = [0.25 0.5]))
    shine!(weight) = Structs.Spectrum.shine!(; weight, sun, state, light_rho = zeros(1), light_albedo = zeros(1, 2))
    shine!([1.0, 100])
    @test state.T == [2418;;]
    @test occursin("to agree with 'sun.k'", refusal(() -> shine!([1.0])))
end

@testset "an adjoint and its totals" begin
    given = (q = [1.0 2; 3 4], base = [1.0 4; 2 5; 3 6], weight = [1.0, 10])
    d = (d_q = ones(2, 2), d_base = zeros(3, 2), d_weight = zeros(2), d_gain = fill(0.0))
    Derived.Tint.tint_ad!(; given..., d...)
    @test d == (d_q = [6 150; 6 150], d_base = [4 60; 4 60; 4 60], d_weight = [24, 90], d_gain = fill(924))
    @test occursin("to agree with 'q'", refusal(() -> Derived.Tint.tint_ad!(; given..., d..., d_q = ones(2, 3))))
end
println("ok")
