package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
)

func init() {
	pairs, collectives := []int{64 << 10, 300_000, 1 << 20, 16_000_000}, []int{8, 300_000, 4_000_000}
	native := func(bytes int) Target {
		if bytes <= 4096 {
			return Within(2)
		}
		return Faster(1)
	}
	for _, name := range siteNames {
		addAcross("pingpong", name, spread{2, 1}, pairs, func(int) Target { return Within(1 / 0.95) })
		for _, kernel := range []string{"allreduce", "bcast", "alltoall"} {
			addAcross(kernel, name, spread{2, 1}, collectives, native)
		}
	}
	for _, kernel := range []string{"alltoallv", "reduce", "scan"} {
		addAcross(kernel, "openmpi", spread{2, 1}, append([]int{8, 1000}, collectives[1:]...), native)
	}
	// MPICH's own ranks never give way, so it cannot run more than there are cores.
	addAcross("allreduce", "openmpi", spread{2, 8}, []int{8, 4000, 300_000}, func(int) Target { return Faster(2) })
	for _, kernel := range []string{"allreduce", "bcast", "alltoall"} {
		addAcross(kernel, "openmpi", spread{6, 1}, append([]int{8, 4000, 48_000}, collectives[1:]...), native)
	}
	addAcross("pingpong", overTCP, spread{2, 1}, append([]int{16_000}, pairs[:3]...), func(int) Target { return Within(1 / 0.95) })
	addAcross("allreduce", overTCP, spread{2, 1}, collectives, native)
	addAcross("bcast", overTCP, spread{2, 1}, collectives, native)
	add(Case{Name: "cluster/files/256-byte-pieces", Rows: []Row{{Name: "write"}, {Name: "read"}}, Prepare: filesAcross})
	for _, name := range siteNames {
		add(Case{
			Name: "cluster/latency/" + name,
			Rows: []Row{{Name: "8 B, more than native", Target: AtMost(2e-6)}},
			Prepare: func(b *Bench) []Side {
				sides := across(b, name, "pingpong", spread{2, 1}, []int{8})
				return []Side{single("wrun", func() float64 { return sides[0].Measure()[0] - sides[1].Measure()[0] })}
			},
		})
	}
}

// sites are the MPI libraries that carry wrun's bytes between processes.
var sites = map[string]func(*Bench) MPI{
	"openmpi": (*Bench).OpenMPI,
	"mpich": func(b *Bench) MPI {
		mpich, ok := b.MPICH()
		if !ok {
			failf("MPICH is %w", errMissing)
		}
		return mpich
	},
}

var siteNames = slices.Sorted(maps.Keys(sites))

// overTCP stands for processes on different machines: Open MPI on the loopback interface, with
// no shared memory on either side.
const overTCP = "tcp"

// spread is a number of processes, and of ranks in each.
type spread struct{ processes, ranks int }

// addAcross adds a kernel of testdata/messages.c, against the MPI that launches it.
func addAcross(kernel, site string, s spread, sizes []int, target func(bytes int) Target) {
	c := Case{Name: "cluster/" + kernel, Prepare: func(b *Bench) []Side { return across(b, site, kernel, s, sizes) }}
	if s.ranks > 1 {
		c.Name += fmt.Sprintf("/%d-ranks", s.processes*s.ranks)
	} else if s.processes > 2 {
		c.Name += fmt.Sprintf("/%d-processes", s.processes)
	}
	c.Name += "/" + site
	for _, bytes := range sizes {
		c.Rows = append(c.Rows, Row{Name: size(bytes), Target: target(bytes)})
	}
	add(c)
}

// filesAcross is a collective write and read by two processes of one rank.
func filesAcross(b *Bench) []Side {
	site, dir := withIO(b.OpenMPI(), "ROMIO", "romio341"), b.TempDir()
	return onProcesses(b, site, "testdata/files.c", spread{2, 1}, []string{dir + "/data", "64", "8", "256"}, "--dir", dir)
}

func across(b *Bench, site, kernel string, s spread, sizes []int) []Side {
	args := []string{kernel, fmt.Sprint(b.Sample.Seconds())}
	for _, bytes := range sizes {
		args = append(args, strconv.Itoa(bytes))
	}
	if site != overTCP {
		return onProcesses(b, sites[site](b), "testdata/messages.c", s, args)
	}
	tcp := b.OpenMPI()
	tcp.launcher[slices.Index(tcp.launcher, "self,sm")] = "self,tcp"
	tcp.launcher = append(tcp.launcher, "--mca", "btl_tcp_if_include", "lo")
	return onProcesses(b, tcp, "testdata/messages.c", s, args, "-p", "host.mpi_shared_memory=false")
}

// onProcesses runs a program as wrun processes, and natively.
func onProcesses(b *Bench, site MPI, source string, s spread, args []string, flags ...string) []Side {
	wrun := slices.Concat([]string{b.Wrun(), "run", "-n", strconv.Itoa(s.ranks)}, flags, []string{b.WrunMPI().Build(b, source)}, args)
	native := append([]string{site.Build(b, source)}, args...)
	return []Side{
		{"wrun", func() []float64 { return figures(site.Run(b, s.processes, wrun...)) }},
		{site.Name, func() []float64 { return figures(site.Run(b, s.processes*s.ranks, native...)) }},
	}
}
