# gnuplot -c picture.gnuplot FILE PNG: draws what recover_conductivity wrote to FILE.
set terminal pngcairo size 820,400 font "sans-serif,12"
set output ARG2
set multiplot layout 1,2 margins 0.02, 0.88, 0.04, 0.88 spacing 0.03
set autoscale fix
set cbrange [0.3:1.7]
set palette defined (0 "#0b62a4", 1 "#f7f7f7", 2 "#d55e00")
unset key
unset xtics
unset ytics
unset colorbox
set title "True conductivity"
plot ARG1 using 1:2:3 with image
set colorbox user origin 0.9, 0.04 size 0.025, 0.84
set title "Recovered from 256 thermometers"
plot ARG1 using 1:2:4 with image
unset multiplot
