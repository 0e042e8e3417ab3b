# gnuplot -c chart.gnuplot RATIOS SVG: a row for each workload, and a mark for each tool.
set terminal svg size 820,520 font "sans-serif,13" background "white"
set output ARG2
set datafile missing "-"
set logscale x
set xtics (0.5, 1, 2, 5, 10, 30, 100, 300, 1000) nomirror
set ytics scale 0
set autoscale yfix
set xrange [0.15:2000]
set offsets 0, 0, 0.6, 0.6
set grid xtics ytics linecolor "#dddddd" linetype 1
set border 1
set key above horizontal reverse Left samplen 1
set xlabel "Time for value and gradient, in plain calls (less is better)"
array colour = ["#0b62a4", "#222222", "#56b4e9", "#e69f00", "#d55e00", "#cc79a7", "#009e73"]
array mark = [7, 6, 11, 15, 9, 5, 13]
plot for [tool = 1:7] ARG1 using tool + 1:(-$0):ytic(1) title columnhead(tool + 1) \
  with points pointtype mark[tool] pointsize (tool == 1 ? 1.3 : 1) linewidth 1.5 linecolor rgb colour[tool]
